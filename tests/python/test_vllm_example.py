"""The example on a layer whose times are a formula. With vLLM installed, its loader too."""

import csv
import functools
import importlib
import json
import math
import os
import random
import re
from pathlib import Path

import pytest

DEFAULT = dict(
    BLOCK_SIZE_M=16,
    BLOCK_SIZE_N=64,
    BLOCK_SIZE_K=128,
    GROUP_SIZE_M=1,
    SPLIT_K=1,
    num_warps=4,
    num_stages=4,
)
BEST = DEFAULT | {"BLOCK_SIZE_M": 128, "BLOCK_SIZE_K": 64}
WRONG = BEST | {"BLOCK_SIZE_N": 16}


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples" / "vllm_moe")
    return importlib.import_module


class Layer:
    """Nothing matters at one token. At more, the fastest configuration is wrong."""

    experts, width, top_k, device, most_bytes = 8, 512, 2, "NVIDIA A40", 100_000

    def __init__(self, folder, file_name):
        self.shipped_folder, self.file_name, self.noise = folder, file_name, random.Random(0)
        rows = {"triton_version": "3.9.0", "256": WRONG, "512": BEST}
        (folder / "E=8,N=1024,device_name=NVIDIA_H200.json").write_text(json.dumps(rows))

    def set_batch(self, tokens):
        self.tokens = tokens
        return DEFAULT

    def time(self, config):
        apart = sum(abs(math.log2(value / BEST[name])) for name, value in config.items())
        ms = 1 if self.tokens == 1 else 1 + apart / 4 if self.check(config) else 0.5
        return ms * self.noise.lognormvariate(0, 0.01)

    def check(self, config):
        return config["BLOCK_SIZE_N"] != 16


def test_a_row_is_a_confirmed_gain_or_the_default(example, tmp_path):
    file = example("tune").tune_layer(Layer(tmp_path, "rows.json"), tmp_path, [1, 512], 12)
    assert json.loads(file.read_text()) == {"1": DEFAULT, "512": BEST}


def test_vllm_loads_the_file(example, tmp_path, monkeypatch):
    monkeypatch.setenv("VLLM_TUNED_CONFIG_FOLDER", str(tmp_path))
    kernels = pytest.importorskip("vllm.model_executor.layers.fused_moe.fused_moe")
    monkeypatch.setattr(kernels, "get_device_name_as_file_name", lambda: "NVIDIA_A40")
    layer = Layer(tmp_path, kernels.get_config_file_name(8, 512, None))
    example("tune").tune_layer(layer, tmp_path, [1, 512], 12)
    assert kernels.get_moe_configs(8, 512, None) == {1: DEFAULT, 512: BEST}
    assert kernels.try_get_optimal_moe_config((8, 1024, 64), (8, 64, 512), 2, None, 400) == BEST
    assert example("starts").shipped_winners(Path(kernels.__file__).with_name("configs"))


@pytest.mark.skipif("PLEACH_DATA" not in os.environ, reason="it needs the public data")
@pytest.mark.parametrize(
    ("gpu", "own_files", "most_bytes", "least"),
    [
        ("a100", "A100", 166_912, 0.79),
        ("h20", "H20($|-)", 232_448, 0.84),
        ("a40", "A40", 101_376, 0.25),
    ],
)
def test_other_gpus_winners_hold_a_near_best_start(example, gpu, own_files, most_bytes, least):
    starts = example("starts")

    def rows(name):
        lines = Path(os.environ["PLEACH_DATA"], "moe", name).read_text().splitlines()
        for row in csv.DictReader(lines):
            yield row, {name: int(row[name]) for name in starts.SPACE}

    winners = [
        starts.Winner(row["device"], row["dtype"], *(int(row[k]) for k in "ENM"), config)
        for row, config in rows("vllm_winners.csv")
        if not re.search(own_files, row["device"])
    ]
    winners = starts.usable(winners, "NVIDIA", most_bytes)
    starts_for = functools.cache(functools.partial(starts.starts_for, winners))
    is_met = {}
    for row, config in rows(f"near_best_{gpu}.csv"):
        shape = tokens, experts, top_k, _, width = tuple(
            int(row[k]) for k in ("M", "E", "topk", "H", "N")
        )
        is_met[shape] = is_met.get(shape) or config in starts_for(tokens * top_k / experts, width)
    share = sum(is_met.values()) / len(is_met)
    print(f"{gpu}: {share:.1%} of {len(is_met)} shapes")
    assert share >= least
