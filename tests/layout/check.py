"""Holds the tree to docs/architecture.md: its layers, and what is public and what is private."""

import functools
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = ROOT / "include" / "pleach"

# A folder may include itself and the folders before it, and these outside libraries.
LAYERS = {
    "detail": "",
    "core": "",
    "score.hpp": "",
    "tree": "",
    "gate": "",
    "measure": "",
    "critic": "",
    "search": "",
    "conformance": "",
    "space": "eigen",
    "dispatch": "",
    "attribution": "eigen fmt",
    "credit": "",
    "tradeoff": "",
    "io": "json fmt posix zlib sqlite",
    "memory": "json fmt posix",
    "exec": "json fmt posix curl",
    "agent": "json fmt",
    "spec": "json fmt posix",
    "referee": "json fmt posix",
    "skill": "json fmt",
    "study": "json fmt",
    "hip": "json fmt posix hip",
    "report": "json fmt",
    "pleach.hpp": "",
}
OUTSIDE = {
    "Eigen/": "eigen",
    "nlohmann/": "json",
    "fmt/": "fmt",
    "zlib": "zlib",
    "sqlite3": "sqlite",
    "curl/": "curl",
    "hip/": "hip",
}
# Beside its own folders, pleach::core has these.
ALSO_IN_CORE = [
    "dispatch/live_dispatch.hpp",
    "attribution/exact.hpp",
    "attribution/game_sampler.hpp",
]
# They are compiled against the user's own HIP, so pleach::compiled cannot hold them.
ALWAYS_INLINE = ["hip/compiler.hpp", "hip/gpu.hpp"]


def is_private(name):
    return "detail" in Path(name).parts


@functools.cache
def text_of(name):
    return (LIBRARY / name).read_text()


@functools.cache
def includes_of(name):
    """Pleach's own files, and the outside libraries."""
    code = re.sub(r'R"(\w*)\(.*?\)\1"', "", text_of(name), flags=re.S)
    own, outside = [], set()
    for path in re.findall(r"^#include <([^>]+)>", code, re.M):
        if path.startswith("pleach/"):
            own.append(path.removeprefix("pleach/"))
        elif "." in path or "/" in path:
            known = [library for start, library in OUTSIDE.items() if path.startswith(start)]
            outside.add(known[0] if known else "posix")
    return own, outside


def reached(name, compiled):
    seen, todo = set(), [name]
    while todo:
        seen.add(current := todo.pop())
        todo += [
            n
            for n in includes_of(current)[0]
            if n not in seen and not (compiled and n.endswith(".ipp"))
        ]
    return seen


def libraries_of(name, compiled):
    return set().union(*(includes_of(n)[1] for n in reached(name, compiled)))


def declares_public_names(name):
    code = re.sub(
        r"^namespace (\w+::)*detail(::\w+)* \{.*?^\}  // namespace (\w+::)*detail(::\w+)*$",
        "",
        text_of(name),
        flags=re.M | re.S,
    )
    return re.search(r"^(?!namespace|#|//|\}|\s|$)", code, re.M)


def layer_problems(name):
    folder = Path(name).parts[0]
    if folder not in LAYERS:
        yield "its folder is in no layer"
        return
    order = list(LAYERS)
    allowed = [] if folder == "score.hpp" else order[: order.index(folder) + 1]
    own, outside = includes_of(name)
    for other in own:
        if Path(other).parts[0] not in allowed:
            yield f"it may not include {other}"
        elif other.endswith(".ipp") or not name.endswith(".hpp"):
            continue
        elif is_private(name) and name in reached(other, compiled=False):
            yield f"it includes itself through {other}, so it cannot be included first"
    for library in sorted(outside - set(LAYERS[folder].split())):
        yield f"it may not use {library}"


def header_problems(name):
    if is_private(name):
        if declares_public_names(name):
            yield "it declares public names, so it belongs outside detail/"
        return
    if name != "pleach.hpp" and not declares_public_names(name):
        yield "it declares nothing public, so it belongs in detail/"
    heavy = libraries_of(name, compiled=True) - {"posix"}
    if heavy and name not in ALWAYS_INLINE:
        yield f"with pleach::compiled it still brings in {', '.join(sorted(heavy))}"
    if name in ALSO_IN_CORE and libraries_of(name, compiled=False):
        yield "it must need only the standard library"


def problems():
    for path in sorted(LIBRARY.rglob("*.[hi]pp")):
        name = path.relative_to(LIBRARY).as_posix()
        found = [*layer_problems(name), *(header_problems(name) if path.suffix == ".hpp" else [])]
        yield from (f"include/pleach/{name}: {line}" for line in found)
    for folder in ["frontends", "examples"]:
        for path in sorted((ROOT / folder).rglob("*.[hc]pp")):
            for number, line in enumerate(path.read_text().splitlines(), 1):
                if re.search(r"pleach::detail|pleach/\S*detail/|PLEACH_DETAIL|\bdetail::", line):
                    yield f"{path.relative_to(ROOT)}:{number}: it names something private"


if __name__ == "__main__":
    sys.exit("\n".join(problems()) or 0)
