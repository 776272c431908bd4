"""pleach.torch, on a small seeded model. No test here depends on its times."""

import subprocess
import sys

import pleach
import pytest

torch = pytest.importorskip("torch")

from pleach._model.samples import Samples  # noqa: E402
from pleach.torch._variants import TorchVariants  # noqa: E402
from torch import nn  # noqa: E402


def classifier():
    torch.manual_seed(0)
    model = nn.Sequential()
    model.add_module("stem", nn.Sequential(nn.Conv2d(3, 8, 3), nn.ReLU(), nn.Flatten()))
    model.add_module("head", nn.Linear(128, 10))
    return model.eval(), torch.randn(64, 3, 6, 6)


def test_each_form_loses_a_little_and_runs_with_no_pleach(tmp_path):
    model, x = classifier()
    batches = Samples(x, 8, 0).steering
    variants = TorchVariants(model, batches)
    assert variants.layers == ["stem.0", "head"]
    (inputs,) = batches[0].inputs
    saved = []
    for form in ("int7", "bf16"):
        config = dict.fromkeys(variants.layers, form)
        ran = variants.runner(config)(batches[0])
        assert 1e-4 < (ran - model(inputs)).norm() / ran.norm() < 0.06
        assert variants.layer_times(config, batches).keys() == {"stem.0", "head", "the rest"}
        saved.append((variants.model(config), inputs, ran))
    torch.save(saved, tmp_path / "models.pt")
    script = """import sys, torch
for model, inputs, ran in torch.load("models.pt", weights_only=False):
    assert torch.equal(model(inputs), ran)
assert "pleach" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_a_score_of_ones_own_may_use_labels_and_the_model_is_not_changed():
    model, x = classifier()
    labels = model(x).argmax(1)
    found = pleach.torch.tune(
        model,
        x,
        score=lambda output, _, rows: output.argmax(1) == labels[rows],
        tolerance=0.2,
        max_trials=3,
        progress=False,
    )
    assert found.loss.high <= 0.2
    assert (found.model(x).argmax(1) == labels).float().mean() >= 0.8
    assert found.model is not model and type(model.head) is nn.Linear
