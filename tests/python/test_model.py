"""What the two frameworks share, on a made-up model whose layers have known savings and errors."""

import json
import time
from pathlib import Path

import numpy as np
import pleach
import pytest
from pleach._model.samples import Samples
from pleach._model.scores import Judge
from pleach._model.search import checked_tolerance, search_model, stored_plan

ERRORS = {"a": 0.01, "b": 0.3, "c": 0.02, "d": 0.015, "e": 0.1}


class MadeUp:
    """Its one output is its first input. A layer in int8 adds a further input to that."""

    layers = list(ERRORS)
    space = {name: ["fp32", "int8"] for name in ERRORS}
    now = 0.0

    def runner(self, config):
        def run(batch):
            self.now += sum(self.layer_times(config, []).values()) / 1000
            weights = [1, *(error * (config[name] == "int8") for name, error in ERRORS.items())]
            return batch.inputs[0] @ np.array(weights)[:, None]

        return run

    def layer_times(self, config, batches):
        return {name: 1 if form == "int8" else 3 for name, form in config.items()}

    def model(self, config):
        return {name for name, form in config.items() if form == "int8"}

    def digest(self):
        return "made up"


@pytest.fixture
def tuned(monkeypatch):
    model = MadeUp()
    monkeypatch.setattr(time, "perf_counter", lambda: model.now)

    def run(score=None, tolerance=0.05, seed=0, count=200, **options):
        samples = Samples(np.random.default_rng(seed).normal(size=(count, 6)), 8, seed)
        options = {"max_trials": 12, "progress": False, "seed": seed} | options
        return search_model(model, samples, score, tolerance, **options)

    return run


def judged(outputs, references, score=None):
    samples = Samples(np.zeros(len(outputs)), 8, 0)
    batches = samples.steering + samples.held_out
    judge = Judge(batches, [references[b.rows] for b in batches], score)
    return judge.loss(batches, [outputs[b.rows] for b in batches])


def test_the_sensitive_layers_stay_as_they_are(tuned):
    found = tuned()
    assert found.model == {"a", "c", "d"}
    assert found.speedup.value == pytest.approx(15 / 9)
    assert "loss" in str(found)


def test_the_limit_holds_on_unseen_samples_for_a_score_of_ones_own(tuned):
    def score(output, reference):
        return -np.abs(output - reference)

    # The three cheap layers lose 0.0215 on average, which a few samples may put below the limit.
    models = [tuned(score, 0.0205, seed, count=64).model for seed in range(20)]
    assert sum(model >= {"a", "c", "d"} for model in models) <= 1
    assert all(models)


def test_the_default_score_sees_the_error_of_one_logit_whatever_its_offset():
    logits = np.linspace(-2, 2, 40)[:, None] - 1000
    assert judged(logits + 0.62, logits)[0] == pytest.approx(0.62 / logits.std())
    assert judged(np.where(logits > -999, np.nan, logits), logits)[0] > 100
    labels = np.arange(40)
    assert judged(labels + (labels < 10), labels)[0] == pytest.approx(0.5)


def test_few_samples_without_a_flip_do_not_prove_a_small_tolerance():
    def bound(count):
        logits = np.linspace(1, 2, count)
        return judged(logits + 0.01, logits, lambda ours, due: (ours > 0) == (due > 0))[1]

    assert bound(40) > 0.05 > 0.005 > bound(1000)


def test_a_run_resumes_with_its_plan_and_refuses_other_terms(tuned, tmp_path):
    assert tuned(dir=tmp_path, max_trials=2).model == tuned(dir=tmp_path).model
    with pytest.raises(pleach.Error, match="name a new dir"):
        tuned(dir=tmp_path, tolerance=0.1)


def test_bad_samples_and_scores_are_refused_by_name(tuned):
    with pytest.raises(pleach.Error, match="one number for each sample"):
        tuned(lambda ours, due: float((ours - due).mean()))
    with pytest.raises(TypeError, match="needs a tolerance"):
        checked_tolerance(lambda ours, due: ours, None)
    with pytest.raises(pleach.Error, match="there are 3 samples"):
        tuned(count=3)
    with pytest.raises(pleach.Error, match="a row for each sample"):
        Samples({"a": np.zeros(9), "b": np.zeros(8)}, 8, 0)


def test_calls_of_different_shapes_stay_whole():
    samples = Samples([{"ids": np.zeros((2, n))} for n in range(3, 9)], 8, 0)
    batches = samples.steering + samples.held_out
    assert sorted(b.inputs["ids"].shape[1] for b in batches) == list(range(3, 9))
    assert sorted(np.concatenate([b.rows for b in batches])) == list(range(12))


def test_a_plan_of_the_first_version_loads():
    folder = Path(__file__).parents[1] / "compatibility/stored/frameworks"
    plan = stored_plan(
        folder, lambda: json.loads((folder / "model-plan.json").read_text())["subject"], None
    )
    assert plan.space == MadeUp.space
    assert plan.start[-1] == dict.fromkeys(ERRORS, "fp32")
    assert plan.allowance > 0
