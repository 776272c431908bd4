"""The time of an ask and a tell from Python, beside Optuna's TPE, over 1,000 trials."""

import time
from collections.abc import Callable, Mapping

import optuna
import pleach

TRIALS = 1000
SPACE = {f"x{i}": [2**k for k in range(6)] for i in range(8)}


def cost(config: Mapping[str, int]) -> float:
    return 1 + sum((x.bit_length() - i % 5) ** 2 for i, x in enumerate(config.values())) / 10


def pleach_stepper() -> Callable[[], None]:
    search = pleach.Search(SPACE)

    def step() -> None:
        config = search.ask()
        assert config is not None
        search.tell(config, cost(config))

    return step


def optuna_stepper() -> Callable[[], None]:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    choices = {name: optuna.distributions.CategoricalDistribution(x) for name, x in SPACE.items()}

    def step() -> None:
        trial = study.ask(dict(choices))
        study.tell(trial, cost(trial.params))

    return step


def main() -> None:
    steps = {"pleach": pleach_stepper(), "TPE": optuna_stepper()}
    ms: dict[str, list[float]] = {name: [] for name in steps}
    for _ in range(TRIALS):
        for name, step in steps.items():
            start = time.process_time()
            step()
            ms[name].append(1000 * (time.process_time() - start))
    for label, count in (("all", TRIALS), ("the last 100", 100)):
        ours, theirs = (sum(each[-count:]) / count for each in ms.values())
        print(
            f"{label}: {ours:.2f} ms a step, and TPE {theirs:.2f} ms: {ours / theirs:.3f}, measured"
        )


if __name__ == "__main__":
    main()
