"""Tunes one fused MoE layer of vLLM for every batch size, and writes the file that vLLM loads."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import pleach
from starts import SPACE, Config, shared_bytes, shipped_winners, starts_for, usable

if TYPE_CHECKING:
    from layer import Layer

BATCHES = [1, 2, 4, 8, 16, 24, 32, 48, 64, 96, 128, 256, 512, 1024, 1536, 2048, 3072, 4096]
SHARED_BYTES = "2 * (BLOCK_SIZE_M + BLOCK_SIZE_N) * BLOCK_SIZE_K * (num_stages - 1)"


def tune_layer(layer: "Layer", folder: Path, batches: Sequence[int], trials: int) -> Path:
    winners = usable(shipped_winners(layer.shipped_folder), layer.device, layer.most_bytes)
    rows: dict[int, Config] = {}
    for tokens in batches:
        now = layer.set_batch(tokens)
        starts = starts_for(winners, tokens * layer.top_k / layer.experts, layer.width)
        baseline = {name: now.get(name, values[0]) for name, values in SPACE.items()}
        result = pleach.tune(
            layer.time,
            {name: sorted({*values, baseline[name]}) for name, values in SPACE.items()},
            baseline=baseline,
            constraints=f"{SHARED_BYTES} <= {max(layer.most_bytes, shared_bytes(baseline))}",
            start=starts,
            check=layer.check,
            max_trials=trials,
            dir=folder / "runs" / Path(layer.file_name).stem / str(tokens),
            progress=False,
        )
        if result.stop == "cancelled":
            raise KeyboardInterrupt
        if result.confirmed and result.best and result.best != baseline:
            rows[tokens] = now | result.best
            print(f"{tokens:5} tokens: {result.speedup}")
        else:
            rows[tokens] = now
            print(f"{tokens:5} tokens: no gain is confirmed, so vLLM's own choice stays")
    file = folder / layer.file_name
    file.write_text(json.dumps(rows, indent=4) + "\n")
    return file


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--experts", type=int, required=True, help="on one GPU")
    parser.add_argument("--width", type=int, required=True, help="of an expert, on one GPU")
    parser.add_argument("--hidden", type=int, required=True)
    parser.add_argument("--top-k", type=int, required=True)
    parser.add_argument("--dtype", choices=["bfloat16", "float16"], default="bfloat16")
    parser.add_argument("--trials", type=int, default=50, help="for each batch size")
    parser.add_argument("--out", type=Path, required=True, help="a folder; a second run resumes")
    given = parser.parse_args()

    from layer import Layer

    layer = Layer(given.experts, given.width, given.hidden, given.top_k, given.dtype)
    file = tune_layer(layer, given.out, BATCHES, given.trials)
    print(f"wrote {file}\nserve with VLLM_TUNED_CONFIG_FOLDER={file.parent.resolve()}")


if __name__ == "__main__":
    main()
