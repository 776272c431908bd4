"""What a user would do without pleach. Both peers have pleach's own forms and samples.

They ask only that the mean loss on the held-out samples is within the limit, with no margin.
"""

from pleach._model.job import Job
from pleach._space import Config


def least_ms(job: Job, configs: list[Config]) -> list[float]:
    turns = [[job.run(config)[0] for config in configs] for _ in range(3)]
    return [min(times) for times in zip(*turns, strict=True)]


def fastest_layout(job: Job) -> Config:
    options = [job.plain | {"fusion": x} for x in job.variants.space.get("fusion", [])]
    times = least_ms(job, options)
    return options[times.index(min(times))] if options else job.plain


def uniform(job: Job, base: Config) -> dict[str, Config]:
    space, layers = job.variants.space, job.variants.layers
    forms = dict.fromkeys(form for layer in layers for form in space[layer])
    return {form: base | {x: form for x in layers if form in space[x]} for form in forms}


def best_uniform(job: Job, tolerance: float) -> Config:
    configs = list(uniform(job, fastest_layout(job)).values())
    ranked = sorted(zip(least_ms(job, configs), range(len(configs)), strict=True))
    return next(configs[i] for _, i in ranked if job.held_out_loss(configs[i])[0] <= tolerance)


def greedy(job: Job, tolerance: float) -> Config:
    """Takes steps in the order of time saved for error added, as long as the limit holds.

    An error is that of one layer alone. A saving is the layer's part of the time, times what its
    form saves when all layers take it.
    """
    base = fastest_layout(job)
    whole = uniform(job, base)
    ms = dict(zip(whole, least_ms(job, list(whole.values())), strict=True))
    share = job.variants.layer_times(base, job.samples.steering)
    steps = [
        (x, f) for x in job.variants.layers for f in job.variants.space[x] if ms[f] < ms["fp32"]
    ]
    error = {(x, form): job.run(base | {x: form})[1] for x, form in steps}
    path = [base]

    def worth(step: tuple[str, str]) -> float:
        layer, form = step
        now = path[-1][layer]
        added = error[step] - error.get((layer, now), 0)
        return float(share[layer] * (ms[now] - ms[form]) / max(added, 1e-15))

    while steps and worth(step := max(steps, key=worth)) > 0:
        path.append(path[-1] | {step[0]: step[1]})
    low, high = 0, len(path)
    while high - low > 1:
        middle = (low + high) // 2
        passes = job.held_out_loss(path[middle])[0] <= tolerance
        low, high = (middle, high) if passes else (low, middle)
    return path[low]
