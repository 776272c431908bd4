"""Where to start: the winners that vLLM ships for other layers and other GPUs."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

Config = dict[str, int]

SPACE: dict[str, list[int]] = {
    "BLOCK_SIZE_M": [16, 32, 64, 128, 256],
    "BLOCK_SIZE_N": [16, 32, 64, 128, 256],
    "BLOCK_SIZE_K": [32, 64, 128, 256],
    "GROUP_SIZE_M": [1, 4, 8, 16, 32, 64],
    "num_warps": [4, 8],
    "num_stages": [2, 3, 4, 5],
}
STARTS = 25


@dataclass(frozen=True)
class Winner:
    device: str
    dtype: str
    experts: int
    width: int
    tokens: int
    config: Config

    @property
    def load(self) -> float:
        """Tokens for each expert. A file does not say how many experts a token goes to."""
        usual_top_k = min(8, max(1, self.experts / 4))
        return self.tokens * usual_top_k / self.experts


def shipped_winners(folder: Path) -> list[Winner]:
    winners = []
    for file in sorted(set(folder.glob("E=*.json")) - set(folder.glob("*_down.json"))):
        named = dict(re.findall(r"(\w+)=([^,]+)", file.stem))
        for tokens, config in json.loads(file.read_bytes()).items():
            if tokens.isdigit() and config.keys() >= SPACE.keys():
                sizes = int(named["E"]), int(named["N"]), int(tokens)
                own = {name: config[name] for name in SPACE}
                winners.append(Winner(named["device_name"], named.get("dtype", ""), *sizes, own))
    return winners


def shared_bytes(config: Mapping[str, int]) -> int:
    """Of the 16-bit tiles that the pipeline holds at once."""
    tiles = (config["BLOCK_SIZE_M"] + config["BLOCK_SIZE_N"]) * config["BLOCK_SIZE_K"]
    return 2 * tiles * (config["num_stages"] - 1)


def usable(winners: Iterable[Winner], device: str, most_bytes: int) -> list[Winner]:
    """Those from the same vendor's GPUs that fit in this one's shared memory."""
    return [
        winner
        for winner in winners
        if winner.device.startswith("NVIDIA") == device.startswith("NVIDIA")
        and shared_bytes(winner.config) <= most_bytes
        and all(winner.config[name] in values for name, values in SPACE.items())
    ]


def starts_for(winners: Iterable[Winner], load: float, width: int) -> list[Config]:
    """Each winner votes for its configuration, the more the nearer its layer is to this one.

    The tokens for each expert matter most, since they decide the tiles' height. Winners for
    quantized weights have other tiles, so they count for little.
    """
    families: dict[tuple[tuple[str, int], ...], dict[int, float]] = {}
    for winner in winners:
        apart = abs(math.log2(winner.load / load)) + 0.1 * abs(math.log2(winner.width / width))
        apart += 3 if winner.dtype else 0
        tiles = tuple((k, v) for k, v in winner.config.items() if k != "GROUP_SIZE_M")
        groups = families.setdefault(tiles, defaultdict(float))
        groups[winner.config["GROUP_SIZE_M"]] += math.exp(-apart)

    # The group's size changes little, so each further one of a family is worth half as much.
    ranked = []
    for tiles, groups in families.items():
        left = sum(groups.values())
        for place, (group, votes) in enumerate(sorted(groups.items(), key=lambda g: -g[1])):
            ranked.append((left / 2**place, dict(tiles, GROUP_SIZE_M=group)))
            left -= votes
    ranked.sort(key=lambda each: -each[0])
    return [config for _, config in ranked[:STARTS]]
