"""What XDNA2 has room for, and which address patterns its DMA engines can make."""

from collections import Counter
from math import prod
from typing import NamedTuple

from .module import (
    ELEMENT_BYTES,
    Array,
    DesignError,
    Module,
    Pattern,
    Place,
    Transfer,
    bytes_of,
    kind_of,
    local_buffers,
    owner_of,
    segments_of,
)


class Limits(NamedTuple):
    memory: int
    channels: int  # in each direction
    descriptors: int
    dimensions: int
    wrap: int
    stride: int  # in words


LIMITS = {
    "core": Limits(64 << 10, 2, 16, 3, 255, 1 << 13),
    "memory tile": Limits(512 << 10, 6, 48, 4, 1023, 1 << 17),
    "shim": Limits(0, 2, 16, 4, 1023, 1 << 20),
}
WORD = 4
SHIM_REPEATS = 64
SHIM_QUEUE = 4


def check_limits(module: Module) -> None:
    _check_channels(module)
    _check_buffers(module)
    _check_sequence(module)


def _hold_to(limit: str, used: Counter[Place], what: str) -> None:
    for tile, amount in used.items():
        most = getattr(LIMITS[kind_of(tile)], limit)
        if amount > most:
            raise DesignError(
                f"the {kind_of(tile)} at {tile} needs {amount} {what}, but has {most}"
            )


def _place(tile: Place) -> Place:
    """JSON makes a list of it."""
    return tile[0], tile[1]


def _check_channels(module: Module) -> None:
    ends = module["ends"].values()
    for sends, what in ((True, "outgoing channels"), (False, "incoming channels")):
        _hold_to("channels", Counter(_place(e["tile"]) for e in ends if e["sends"] == sends), what)
    for fifo in {end["fifo"] for end in ends}:
        senders = Counter(end["sends"] for end in ends if end["fifo"] == fifo)
        if senders[True] != 1 or senders[False] == 0:
            raise DesignError(
                f"{fifo} has {senders[True]} producers and {senders[False]} consumers"
            )
    for tile, workers in Counter(_place(core["tile"]) for core in module["cores"]).items():
        if workers > 1:
            raise DesignError(f"{workers} workers are placed on the core at {tile}")


def _check_buffers(module: Module) -> None:
    ends = module["ends"]
    memory: Counter[Place] = Counter()
    descriptors: Counter[Place] = Counter()
    for core in module["cores"]:
        own = sum(bytes_of(buffer["array"]) for buffer in local_buffers(core["steps"]))
        memory[_place(core["tile"])] += core["stack"] + own
    for name, end in ends.items():
        if kind_of(end["tile"]) == "core":
            memory[_place(end["tile"])] += end["depth"] * bytes_of(end["array"])
            descriptors[_place(end["tile"])] += end["depth"]
            _check_whole(name, module, end["array"]["size"])
        elif kind_of(end["tile"]) == "shim" and end["pattern"]:
            raise DesignError(f"{name} is on a shim, where only a tap gives a pattern")
    for link in module["links"]:
        owner, segments = owner_of(link, ends), segments_of(link, ends)
        memory[_place(owner["tile"])] += owner["depth"] * bytes_of(owner["array"])
        descriptors[_place(owner["tile"])] += 2 * len(segments) * owner["depth"]
        if segments[0].start != 0 or not all(segments):
            raise DesignError(
                f"the offsets for {owner['fifo']} must rise from 0 within its objects"
            )
        for side in (link["sources"], link["sinks"]):
            for index, segment in enumerate(segments):
                _check_whole(side[index % len(side)], module, len(segment))
    _hold_to("memory", memory, "bytes of memory")
    _hold_to("descriptors", descriptors, "buffer descriptors")


def _check_whole(name: str, module: Module, size: int) -> None:
    """Off the shims, a pattern goes once over all of a buffer."""
    end = module["ends"][name]
    pattern = end["pattern"] or [(size, 1)]
    _check_pattern(name, kind_of(end["tile"]), pattern, 0, {**end["array"], "size": size})
    if (moved := prod(count for count, _ in pattern)) != size:
        raise DesignError(f"{name}: the pattern moves {moved} elements of a buffer of {size}")


def _check_pattern(name: str, kind: str, pattern: Pattern, offset: int, array: Array) -> None:
    limits, width = LIMITS[kind], ELEMENT_BYTES[array["element"]]

    def require(holds: bool, rule: str) -> None:
        if not holds:
            raise DesignError(f"{name}: {rule}, but the pattern is {pattern} from {offset}")

    require(all(size > 0 and stride >= 0 for size, stride in pattern), "sizes are above 0")
    require(len(pattern) <= limits.dimensions, f"a {kind} has {limits.dimensions} dimensions")
    reach = offset + sum((size - 1) * stride for size, stride in pattern)
    require(reach < array["size"], f"the buffer ends at {array['size']} elements")

    *outer, (run, step) = pattern
    strides = [stride for size, stride in outer if size > 1]
    require(step == 1 or width == WORD, "a DMA cannot step within a word")
    require(all(n * width % WORD == 0 for n in [offset, run, *strides]), "a DMA moves whole words")
    longest = max([step, *strides]) * width // WORD
    require(longest <= limits.stride, f"a {kind} strides by up to {limits.stride} words")

    if kind == "shim" and len(pattern) == limits.dimensions:
        repeats, _ = outer.pop(0)  # the descriptor runs again, from another place or the same
        require(repeats <= SHIM_REPEATS, f"a shim repeats a descriptor up to {SHIM_REPEATS} times")
    require(all(stride > 0 for size, stride in outer if size > 1), "only a repeat has no stride")
    if step > 1 or any(size > 1 for size, _ in outer):
        wrapping = outer[-1:] if kind == "shim" else outer
        widest = max([run * width // WORD, *(size for size, _ in wrapping)])
        require(widest <= limits.wrap, f"a {kind} counts to {limits.wrap} in a dimension")


def _check_sequence(module: Module) -> None:
    """A descriptor and a place in its channel's queue are taken until their group is finished."""
    live: list[Transfer] = []
    for command in module["sequence"]:
        if command["do"] == "finish":
            live = [transfer for transfer in live if transfer["group"] != command["group"]]
            continue
        name, array = command["end"], module["arrays"][command["array"]]
        _check_pattern(name, "shim", command["pattern"], command["offset"], array)
        live.append(command)
        if sum(transfer["end"] == name for transfer in live) > SHIM_QUEUE:
            raise DesignError(f"{name}: a channel queues up to {SHIM_QUEUE} transfers")
        taken = Counter(_place(module["ends"][transfer["end"]]["tile"]) for transfer in live)
        _hold_to("descriptors", taken, "buffer descriptors")
