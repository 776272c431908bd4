"""The time of an ask and a tell from Python, beside Optuna's TPE, over 1,000 trials."""

import time
from collections.abc import Callable, Mapping

import optuna
import pleach

TRIALS = 1000
Space = dict[str, list[int]]


def cost(config: Mapping[str, int]) -> float:
    return 1 + sum((x.bit_length() - i % 5) ** 2 for i, x in enumerate(config.values())) / 10


def pleach_stepper(space: Space) -> Callable[[], None]:
    search = pleach.Search(space)

    def step() -> None:
        config = search.ask()
        assert config is not None
        search.tell(config, cost(config))

    return step


def optuna_stepper(space: Space) -> Callable[[], None]:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    choices = {name: optuna.distributions.CategoricalDistribution(x) for name, x in space.items()}

    def step() -> None:
        trial = study.ask(dict(choices))
        study.tell(trial, cost(trial.params))

    return step


def compare(space: Space) -> str:
    steps = [pleach_stepper(space), optuna_stepper(space)]
    ms = [0.0, 0.0]
    for _ in range(TRIALS):
        for i, step in enumerate(steps):
            start = time.process_time()
            step()
            ms[i] += 1000 * (time.process_time() - start) / TRIALS
    return f"{ms[0]:.2f} ms a step, and TPE {ms[1]:.2f} ms: {ms[0] / ms[1]:.2f}, measured"


def main() -> None:
    # The tuner lists all points of the first space, and draws candidates from the second.
    for parameters in (5, 8):
        space = {f"x{i}": [2**k for k in range(6)] for i in range(parameters)}
        print(f"{6**parameters:,} configurations: {compare(space)}")


if __name__ == "__main__":
    main()
