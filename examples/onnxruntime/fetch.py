"""Leaves a public text model in ONNX in a folder, with three sets of sample inputs."""

import argparse
import random
import shutil
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
from huggingface_hub import hf_hub_download
from transformers import AutoModel, AutoTokenizer

SETS = {"samples": 32, "held_out": 128, "unseen": 256}


def passages() -> list[str]:
    """Paragraphs of the Python Software Foundation's language reference, which Python carries."""
    paragraphs = {" ".join(p.split()) for text in topics.values() for p in text.split("\n\n")}
    prose = sorted(p for p in paragraphs if 100 <= len(p) <= 600 and "---" not in p)
    return random.Random(0).sample(prose, sum(SETS.values()))


def export_encoder(name: str, file: Path) -> None:
    import torch

    class Encoder(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            whole = AutoModel.from_pretrained(name, attn_implementation="eager")
            self.model = whole.get_encoder() if whole.config.is_encoder_decoder else whole

        def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
            return self.model(input_ids=ids, attention_mask=mask, use_cache=False)[0]

    ids = torch.ones((2, 8), dtype=torch.int64)
    names = ["input_ids", "attention_mask", "last_hidden_state"]
    torch.onnx.export(
        Encoder().eval(),
        (ids, ids.tril(6)),
        file,
        input_names=names[:2],
        output_names=names[2:],
        dynamic_axes={name: {0: "batch", 1: "tokens"} for name in names},
        dynamo=False,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="of a model on Hugging Face's hub")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--export", action="store_true", help="with torch, if the hub has no ONNX")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)

    tokenizer = AutoTokenizer.from_pretrained(arguments.name)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    texts = passages()
    for name, count in SETS.items():
        rows = [texts.pop() for _ in range(count)]
        arrays = tokenizer(rows, padding=True, truncation=True, max_length=128, return_tensors="np")
        np.savez(arguments.folder / name, **arrays)
    model = arguments.folder / "model.onnx"
    if arguments.export:
        export_encoder(arguments.name, model)
    else:
        shutil.copyfile(hf_hub_download(arguments.name, "onnx/model.onnx"), model)


if __name__ == "__main__":
    main()
