"""Leaves a public text model in ONNX in a folder, with sample inputs, for `pleach onnx`."""

import argparse
import random
import shutil
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
from huggingface_hub import hf_hub_download
from transformers import AutoTokenizer


def passages(count: int) -> list[str]:
    """Paragraphs of the Python Software Foundation's language reference, which Python carries."""
    paragraphs = {" ".join(p.split()) for text in topics.values() for p in text.split("\n\n")}
    prose = sorted(p for p in paragraphs if 100 <= len(p) <= 600 and "---" not in p)
    return random.Random(0).sample(prose, count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", help="of a model on Hugging Face's hub that has onnx/model.onnx")
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    tokenizer = AutoTokenizer.from_pretrained(arguments.name)
    arrays = tokenizer(
        passages(160), padding=True, truncation=True, max_length=64, return_tensors="np"
    )
    np.savez(arguments.folder / "samples", **arrays)
    model = hf_hub_download(arguments.name, "onnx/model.onnx")
    shutil.copyfile(model, arguments.folder / "model.onnx")


if __name__ == "__main__":
    main()
