"""Three public models, each with real inputs and a limit on what it may lose."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import skimage
import torch
from fetch import passages
from transformers import AutoModel, AutoModelForImageClassification, AutoTokenizer
from transformers import AutoModelForSequenceClassification as Reranker

COUNT = 384  # each seed draws its samples from these, and the rest are unseen
TOKENS = 32
PIXELS = 96


@dataclass
class Task:
    model: torch.nn.Module
    inputs: dict[str, Any]
    tolerance: float
    score: Callable[[Any, Any], Any] | None = None


class Text(torch.nn.Module):  # type: ignore[misc]
    """The logit of a model that has one, and else the sum of its tokens' vectors."""

    def __init__(self, inner: Any) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, input_ids: Any, token_type_ids: Any, attention_mask: Any) -> Any:
        out = self.inner(input_ids, attention_mask=attention_mask, token_type_ids=token_type_ids)[0]
        return out if out.ndim == 2 else (out * attention_mask[..., None]).sum(1)


class Image(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, inner: Any) -> None:
        super().__init__()
        self.inner = inner

    def forward(self, pixels: Any) -> Any:
        return self.inner(pixels).logits


def text_task(name: str, kind: Any, texts: list[list[str]], **limit: Any) -> Task:
    tokenizer = AutoTokenizer.from_pretrained(name)
    arrays = tokenizer(
        *texts, padding=True, truncation=True, max_length=TOKENS, return_tensors="np"
    )
    model = Text(kind.from_pretrained(name, attn_implementation="eager")).eval()
    names = ("input_ids", "token_type_ids", "attention_mask")
    return Task(model, {each: arrays[each] for each in names}, **limit)


def cosine(ours: Any, due: Any) -> Any:
    a, b = np.asarray(ours), np.asarray(due)
    return (a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)


def nearness(ours: Any, due: Any) -> Any:
    return -np.abs(np.asarray(ours) - np.asarray(due))


def embedding() -> Task:
    name = "sentence-transformers/all-MiniLM-L6-v2"
    return text_task(name, AutoModel, [passages(COUNT)], tolerance=0.002, score=cosine)


def reranker() -> Task:
    """Every second query is a few words of its own passage."""
    texts = passages(COUNT)
    queries = [" ".join(texts[i - i % 2].split()[3:8]) for i in range(COUNT)]
    name = "cross-encoder/ms-marco-MiniLM-L6-v2"
    return text_task(name, Reranker, [queries, texts], tolerance=0.1, score=nearness)


def classifier() -> Task:
    """Crops of the photographs that scikit-image ships."""
    names = ("astronaut.png", "chelsea.png", "coffee.png", "rocket.jpg", "motorcycle_left.png")
    photos = [skimage.io.imread(Path(skimage.data_dir, name))[::2, ::2, :3] for name in names]
    draw, crops = random.Random(0), []
    for _ in range(COUNT):
        photo = draw.choice(photos)
        top, left = (draw.randrange(size - PIXELS) for size in photo.shape[:2])
        crops.append(photo[top : top + PIXELS, left : left + PIXELS])
    pixels = (np.array(crops) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    model = Image(AutoModelForImageClassification.from_pretrained("microsoft/resnet-18")).eval()
    return Task(model, {"pixels": pixels.transpose(0, 3, 1, 2).astype(np.float32, order="C")}, 0.1)


TASKS = {"embedding": embedding, "reranker": reranker, "classifier": classifier}
