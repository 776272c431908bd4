"""Writes a GGUF model again with a type of its own for each group of weights."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gguf

TYPES = ["q8_0", "q5_0", "q4_0"]
BANDS = 6  # neighbouring layers share a choice, so that a search can afford to try each
BLOCK = 32  # the weights that share a scale, in each of these types


def site_of(tensor: str, layers: int) -> str:
    """`blk.7.attn_q.weight` of 30 layers is in `attention_1`; `output.weight` is in `output`."""
    parts = tensor.split(".")
    if parts[0] != "blk":
        return parts[0]
    kind = "attention" if "attn" in parts[2] else "down" if "down" in parts[2] else "up"
    return f"{kind}_{int(parts[1]) * BANDS // layers}"


class Mixtures:
    def __init__(self, model: Path) -> None:
        source = gguf.GGUFReader(model)
        self._tensors = source.tensors
        self._fields = {
            name: (field.contents(), field.types)
            for name, field in source.fields.items()
            if not name.startswith("GGUF.") and name != "general.file_type"
        }
        self._architecture = self._fields.pop("general.architecture")[0]
        layers = self._fields[f"{self._architecture}.block_count"][0]
        self._site = {
            tensor.name: site_of(tensor.name, layers)
            for tensor in self._tensors
            if len(tensor.shape) == 2 and tensor.shape[0] % BLOCK == 0
        }
        self._quantised: dict[tuple[str, str], Any] = {}
        self.sites = list(dict.fromkeys(self._site.values()))

    def write(self, types: Mapping[str, str], file: Path) -> None:
        out = gguf.GGUFWriter(file, self._architecture)
        for name, (value, kinds) in self._fields.items():
            out.add_key_value(name, value, *kinds)
        for tensor in self._tensors:
            data, kind = tensor.data, tensor.tensor_type
            if site := self._site.get(tensor.name):
                kind = gguf.GGMLQuantizationType[types[site].upper()]
                data = self._quantise(tensor, kind)
            out.add_tensor(tensor.name, data, raw_dtype=kind)
        out.write_header_to_file()
        out.write_kv_data_to_file()
        out.write_tensors_to_file()
        out.close()

    def _quantise(self, tensor: gguf.ReaderTensor, kind: gguf.GGMLQuantizationType) -> Any:
        key = (tensor.name, kind.name)
        if key not in self._quantised:
            weights = gguf.dequantize(tensor.data, tensor.tensor_type)
            self._quantised[key] = gguf.quantize(weights, kind)
        return self._quantised[key]
