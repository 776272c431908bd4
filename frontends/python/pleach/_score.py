from . import _core


def score(
    gain: float,
    cost: float = 1,
    *,
    accuracy_risk: float = 0,
    crash_risk: float = 0,
    urgency: float = 1,
    total_trials: int = 0,
    category_trials: int = 0,
    exploration: float = 0.6,
) -> float:
    """The heuristic that ranks actions; try the highest first.

    It is `gain / cost`, times the chances of being correct and of running, times `urgency`, plus a
    bonus for a category that has had few trials. `exploration` suits gains that are scaled so that
    the best `gain / cost` is 1.
    """
    if not cost > 0:
        raise _core.Error(f"cost is {cost}, but must be positive")
    if min(total_trials, category_trials) < 0:
        raise _core.Error("a number of trials cannot be negative")
    return _core.score(
        gain, cost, accuracy_risk, crash_risk, urgency, total_trials, category_trials, exploration
    )
