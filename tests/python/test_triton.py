"""Real kernels in Triton's interpreter. Their times are a function of the configuration."""

import itertools
import json
import math
import os
from pathlib import Path

import pleach
import pytest

os.environ["TRITON_INTERPRET"] = "1"
torch = pytest.importorskip("torch")
triton = pytest.importorskip("triton")

import triton.language as tl  # noqa: E402


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cache"))
    torch.manual_seed(0)


class Clock:
    """A `do_bench`. It learns the configuration from the hook that each launch calls."""

    def __init__(self, time_of):
        self.time_of, self.timings = time_of, 0

    def see(self, arguments):
        self.arguments = arguments

    def configs(self, **space):
        points = (dict(zip(space, x, strict=True)) for x in itertools.product(*space.values()))
        return [triton.Config(point, pre_hook=self.see) for point in points]

    def __call__(self, launch, quantiles):
        self.timings += 1
        launch()
        return [self.time_of(self.arguments)] * len(quantiles)


def add_kernel(total, x, n, BLOCK: tl.constexpr, MODE: tl.constexpr):
    """MODE 1 forgets the last block, and MODE 2 does nothing."""
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    limit = n if MODE == 0 else (n - 1) // BLOCK * BLOCK if MODE == 1 else 0
    tl.store(total + at, tl.load(total + at, at < limit) + tl.load(x + at, at < limit), at < limit)


def softmax_kernel(out, x, n, BLOCK: tl.constexpr, MODE: tl.constexpr):
    """It is wrong where a row is longer than the block. MODE 2 does nothing."""
    at = tl.program_id(0) * n + tl.arange(0, BLOCK)
    inside = tl.arange(0, BLOCK) < (0 if MODE == 2 else n)
    row = tl.exp(tl.load(x + at, inside, other=-50.0))
    tl.store(out + at, row / tl.sum(row), inside)


def matmul_kernel(a, b, c, K, BM: tl.constexpr, BK: tl.constexpr, P: tl.constexpr, Q: tl.constexpr):
    """c is 32 by 16. It is wrong unless BK divides K. P and Q stand for a GPU's further choices."""
    rows, columns = tl.program_id(0) * BM + tl.arange(0, BM), tl.arange(0, 16)
    total = tl.zeros((BM, 16), tl.float32)
    for step in range(K // BK):
        k = step * BK + tl.arange(0, BK)
        total += tl.dot(tl.load(a + rows[:, None] * K + k), tl.load(b + k[:, None] * 16 + columns))
    tl.store(c + rows[:, None] * 16 + columns, total)


def tuned_add(clock, configs=None, **options):
    configs = configs or clock.configs(MODE=[1, 0, 0], BLOCK=[16, 32, 64])
    kernel = pleach.triton.autotune(configs, ["n"], do_bench=clock, **options)(
        triton.jit(add_kernel)
    )

    def add(total, x):
        kernel[lambda meta: (triton.cdiv(len(x), meta["BLOCK"]),)](total, x, len(x))
        return kernel.best_config.kwargs

    add.kernel = kernel
    return add


def wrong_is_fast(arguments):
    return (2 + abs(math.log2(arguments["BLOCK"] / 32))) / (1 + arguments["MODE"])


def test_an_add_in_place_happens_once_and_a_fast_wrong_one_never_wins():
    total, x = torch.rand(100), torch.rand(100)
    due = total + x
    assert tuned_add(Clock(wrong_is_fast))(total, x) == {"MODE": 0, "BLOCK": 32}
    assert torch.equal(total, due)


@pytest.mark.parametrize("option", ["restore_value", "reset_to_zero"])
def test_tensors_end_as_under_tritons_own_hooks(option):
    ends = []
    for autotune in (triton.autotune, pleach.triton.autotune):
        clock = Clock(wrong_is_fast)
        configs = clock.configs(MODE=[0], BLOCK=[16, 32])
        kernel = autotune(configs, ["n"], do_bench=clock, **{option: ["total"]})
        total = torch.arange(40.0)
        kernel(triton.jit(add_kernel))[(3,)](total, torch.ones(40), 40)
        ends.append(total)
    assert torch.equal(*ends)


def test_pruning_and_hooks_work_as_in_triton():
    calls = []
    prune = {
        "early_config_prune": lambda configs, named, **_: [
            c for c in configs if not c.kwargs["MODE"]
        ],
        "perf_model": lambda BLOCK, **_: -BLOCK,
        "top_k": 2,
    }
    clock = Clock(lambda arguments: arguments["BLOCK"])
    add = tuned_add(
        clock,
        clock.configs(MODE=[0, 1], BLOCK=[16, 32, 64]),
        prune_configs_by=prune,
        pre_hook=lambda named, reset_only=False: calls.append("reset" if reset_only else "pre"),
        post_hook=lambda named, exception: calls.append("post"),
    )
    assert add(torch.zeros(70), torch.ones(70)) == {"MODE": 0, "BLOCK": 32}
    assert calls == ["pre", "post"] * (len(calls) // 2) + ["reset"]


def test_an_answer_that_is_there_already_does_not_vouch_for_a_kernel_that_does_nothing():
    x = torch.randn(3, 20)
    out = x.softmax(1)
    clock = Clock(wrong_is_fast)
    configs = clock.configs(BLOCK=[32, 64, 128, 256], MODE=[0]) + clock.configs(
        BLOCK=[32], MODE=[2]
    )
    kernel = pleach.triton.autotune(configs, ["n"], do_bench=clock)(triton.jit(softmax_kernel))
    kernel[(3,)](out, x, 20)
    assert kernel.best_config.kwargs == {"BLOCK": 32, "MODE": 0}


def test_a_reference_overrules_a_wrong_majority():
    x, out = torch.randn(3, 100), torch.empty(3, 100)

    def tuned(reference):
        clock = Clock(wrong_is_fast)
        configs = clock.configs(BLOCK=[32, 32, 32, 128], MODE=[0])
        decorate = pleach.triton.autotune(configs, ["n"], do_bench=clock, reference=reference)
        decorate(triton.jit(softmax_kernel))[(3,)](out, x, n=100)

    with pytest.raises(pleach.Error, match="agrees with the reference: out: "):
        tuned(lambda named: {"out": named["x"]})
    with pytest.raises(TypeError, match="a dict of outputs"):
        tuned(lambda named: named["x"])
    tuned(lambda named: {"out": named["x"].softmax(1)})
    assert pleach.gate(out, x.softmax(1))


def test_a_long_list_takes_a_tenth_of_the_timings_and_a_later_key_half_of_that():
    def time_of(named):
        best_p = 5 if named["K"] == 48 else 6
        return (1 + (named["P"] - best_p) ** 2 / 20 + abs(named["Q"] - 9) / 10) / named["BK"] ** 0.1

    clock = Clock(time_of)
    configs = clock.configs(BM=[32], BK=[16, 16, 16, 32], P=range(16), Q=range(16))
    kernel = pleach.triton.autotune(configs, ["K"], do_bench=clock)(triton.jit(matmul_kernel))
    for k, block, most in [(48, 16, 102), (64, 32, 51)]:
        clock.timings = 0
        a, b, c = torch.randn(32, k), torch.randn(k, 16), torch.empty(32, 16)
        kernel[(1,)](a, b, c, k)
        assert clock.timings <= most
        assert time_of({"K": k, **kernel.best_config.kwargs}) <= 1 / block**0.1 / 0.95
        assert pleach.gate(c, a @ b)


def test_a_space_is_searched_within_its_constraints():
    seen = set()
    kernel = pleach.triton.autotune(
        {"BLOCK": [16, 32, 64], "MODE": [0], "num_warps": [2, 4]},
        ["n"],
        constraints="BLOCK * num_warps <= 64",
        pre_hook=lambda named, reset_only=False: seen.add((named["BLOCK"], named["num_warps"])),
        do_bench=lambda launch, quantiles: launch() or 1.0,
    )(triton.jit(add_kernel))
    kernel[(1,)](torch.zeros(9), torch.ones(9), 9)
    assert seen == {(16, 2), (16, 4), (32, 2)}


def test_the_next_process_and_a_deployment_time_nothing(tmp_path):
    def chosen(sizes, **options):
        add = tuned_add(clock := Clock(wrong_is_fast), **options)
        return (
            [add(torch.zeros(n), torch.ones(n))["BLOCK"] for n in sizes],
            clock.timings,
            add.kernel,
        )

    _, timings, kernel = chosen([100])
    assert timings > 0
    assert chosen([100])[:2] == ([32], 0)
    assert chosen([100], cache_results=False)[1] > 0
    (cached,) = (tmp_path / "cache" / "pleach").glob("*.json")
    cached.write_text("{")
    assert chosen([100])[1] > 0

    kernel.save(table := tmp_path / "add.json")
    assert chosen([100, 3000], table=table)[:2] == ([32, 32], 0)
    table.write_text(json.dumps(json.loads(table.read_text()) | {"kernel": "other"}))
    with pytest.raises(pleach.Error, match="no table of the kernel add_kernel"):
        chosen([100], table=table)


def test_a_kernel_that_always_fails_raises_its_own_error_and_leaves_the_tensors():
    def failing(named):
        named["total"].fill_(7)
        raise RuntimeError("out of luck")

    configs = [triton.Config({"BLOCK": b, "MODE": 0}, pre_hook=failing) for b in (16, 32)]
    total = torch.zeros(5)
    with pytest.raises(RuntimeError, match="out of luck"):
        tuned_add(Clock(wrong_is_fast), configs)(total, torch.ones(5))
    assert not total.any()


def test_a_table_of_the_first_version_loads():
    table = Path(__file__).parents[1] / "compatibility/stored/frameworks/add_kernel.json"
    add = tuned_add(clock := Clock(wrong_is_fast), table=table)
    assert add(torch.zeros(100), torch.ones(100)) == {"MODE": 0, "BLOCK": 32}
    assert clock.timings == 0
