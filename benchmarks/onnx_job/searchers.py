"""pleach and its peers on one job. Each returns a configuration that passes the held-out check."""

from collections.abc import Callable
from dataclasses import dataclass

import optuna
from forms import FORMS
from job import Config, Job
from samples import Samples
from tune import search
from turns import time_by_turns


@dataclass
class Task:
    job: Job
    held_out: Samples
    cosine: float
    seconds: float
    seed: int

    def uniform(self) -> list[Config]:
        """All of the model in each form. The peers are given these, and pleach is not."""
        return [self.job.plain | dict.fromkeys(self.job.variants.sites, form) for form in FORMS]

    def first_to_pass(self, configs: list[Config]) -> Config:
        """The peers' held-out checks are not charged to their time."""
        passing = (c for c in configs if self.job.cosine_on(self.held_out, c) >= self.cosine)
        return next(passing, self.job.plain)

    def timed(self, configs: list[Config]) -> list[float]:
        answers = [(self.job.session(config), config["batch"]) for config in configs]
        return time_by_turns(answers, self.job.samples, 7)

    def fastest_first(self, configs: list[Config]) -> list[Config]:
        times = self.timed(configs)
        return [configs[i] for i in sorted(range(len(configs)), key=times.__getitem__)]

    def fastest_layout(self, config: Config) -> Config:
        """The same weights with the best fusion and then the best batch."""
        for name in ("fusion", "batch"):
            config = self.fastest_first([{**config, name: x} for x in self.job.space[name]])[0]
        return config


def by_pleach(task: Task) -> Config:
    found = search(
        task.job,
        task.held_out,
        task.cosine,
        max_time_s=task.seconds,
        seed=task.seed,
        progress=False,
    )
    return found.best or task.job.plain


def by_optuna(task: Task) -> Config:
    """Its fastest trial may only have been lucky, so the last of its time goes on a race."""

    def objective(trial: optuna.Trial) -> float:
        space = task.job.space.items()
        run = task.job.measure({name: trial.suggest_categorical(name, all) for name, all in space})
        trial.set_constraint("cosine", task.cosine - run["cosine"])
        return run["ms"]

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=task.seed))
    for config in [task.job.plain, *task.uniform()]:
        study.enqueue_trial(dict(config))
    study.optimize(objective, timeout=0.95 * task.seconds)
    feasible = [trial for trial in study.trials if trial.constraints["cosine"] <= 0]
    ranked: list[Config] = [t.params for t in sorted(feasible, key=lambda t: t.value or 0)]
    return task.first_to_pass(task.fastest_first(ranked[:12]) + ranked[12:])


def by_greed(task: Task) -> Config:
    """Takes each step that still fits, in the order of time saved for cosine lost.

    A loss is that of one site alone. A saving is the site's share of the arithmetic, times what
    its form saves when all sites take it.
    """
    job, sites = task.job, task.job.variants.sites
    plain = {**task.fastest_layout(task.uniform()[0]), **dict.fromkeys(sites, "fp32")}
    forms = ["fp32", *FORMS]
    whole = dict(
        zip(forms, task.timed([plain | dict.fromkeys(sites, f) for f in forms]), strict=True)
    )
    loss = {
        (site, form): 0 if form == "fp32" else 1 - job.measure(plain | {site: form})["cosine"]
        for site in sites
        for form in whole
    }

    def worth(step: tuple[str, str]) -> float:
        site, form = step
        now = path[-1][site]
        saved = job.variants.size_of(site) * (whole[now] - whole[form])
        return saved / max(loss[step] - loss[site, now], 1e-12)

    path: list[Config] = [plain]
    steps = list(loss)
    while steps and worth(step := max(steps, key=worth)) > 0:
        steps.remove(step)
        config = {**path[-1], step[0]: step[1]}
        if job.measure(config)["cosine"] >= task.cosine:
            path.append(config)
    return task.first_to_pass([task.fastest_layout(path[-1]), *reversed(path)])


SEARCHERS: dict[str, Callable[[Task], Config]] = {
    "greedy": by_greed,
    "pleach-short": by_pleach,  # in the time that the greedy rule took
    "pleach": by_pleach,
    "optuna": by_optuna,
}
