"""One of vLLM's fused MoE layers on this GPU, with random weights and routing."""

from pathlib import Path

import pleach
import torch
import triton
from starts import Config
from vllm.model_executor.layers import fused_moe
from vllm.model_executor.layers.fused_moe import fused_moe as kernels


class Layer:
    def __init__(self, experts: int, width: int, hidden: int, top_k: int, dtype: str) -> None:
        self.experts, self.width, self.top_k = experts, width, top_k
        self.file_name: str = kernels.get_config_file_name(experts, width, None)
        self.shipped_folder = Path(kernels.__file__).with_name("configs")
        self.device: str = torch.cuda.get_device_name()
        properties = triton.runtime.driver.active.utils.get_device_properties
        self.most_bytes: int = properties(torch.cuda.current_device())["max_shared_mem"]
        self._kind = {"device": "cuda", "dtype": getattr(torch, dtype)}
        torch.manual_seed(0)
        self._up = torch.randn(experts, 2 * width, hidden, **self._kind) / hidden**0.5
        self._down = torch.randn(experts, hidden, width, **self._kind) / width**0.5

    def set_batch(self, tokens: int) -> Config:
        """Returns what vLLM uses for it now: a tuned file's row, or else its default."""
        self._inputs = torch.randn(tokens, self._up.shape[2], **self._kind)
        shares = torch.randn(tokens, self.experts, device="cuda").softmax(-1)
        self._shares, chosen = shares.topk(self.top_k)
        self._chosen = chosen.int()
        shapes = self._up.shape, self._down.shape
        self._now = dict(kernels.try_get_optimal_moe_config(*shapes, self.top_k, None, tokens))
        self._due = self._run({})
        return self._now

    def time(self, config: Config) -> float:
        """In a graph, as when vLLM decodes; else a small batch would time Python."""
        return float(triton.testing.do_bench_cudagraph(lambda: self._run(config)))

    def check(self, config: Config) -> pleach.GateReport:
        return pleach.gate(self._run(config).cpu(), self._due.cpu())

    def _run(self, config: Config) -> torch.Tensor:
        arguments = self._inputs, self._up, self._down, self._shares, self._chosen
        # vLLM's override stays in force if an exception passes through it.
        with fused_moe.override_config(self._now | config):
            try:
                return fused_moe.fused_experts(*arguments)
            except Exception as error:
                failure = error
        raise failure
