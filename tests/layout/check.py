"""Holds the tree to docs/architecture.md: its layers, and what is public and what is private."""

import functools
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LIBRARY = ROOT / "include" / "pleach"

# A folder may include itself and the folders before it, and these outside libraries.
CORE = {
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
    "attribution": "eigen fmt",
}
TOOLS = {
    "dispatch": "",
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
}
LAYERS = CORE | TOOLS | {"pleach.hpp": "", "implementation.hpp": ""}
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


# The sources of the programs that ship. They may use the folders' interfaces, as the tools do.
SHIPPED = ("frontends/", "kernels/", "examples/hip/", "examples/xdna2/")


def is_private(name):
    """It is its own folder's. The library's own detail/ serves all folders."""
    return "detail" in Path(name).parts[1:]


def is_public(name):
    return len(Path(name).parts) <= 2 and not name.startswith("detail/")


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
        elif is_private(other) and Path(other).parts[0] != folder:
            yield f"{other} is private to its folder; move it to one of that folder's interfaces"
        elif other.endswith(".ipp") or not name.endswith(".hpp"):
            continue
        elif not is_public(name) and name in reached(other, compiled=False):
            yield f"it includes itself through {other}, so it cannot be included first"
    for library in sorted(outside - set(LAYERS[folder].split())):
        yield f"it may not use {library}"


def header_problems(name):
    if not is_public(name):
        if declares_public_names(name):
            yield "it declares public names, so it belongs in its folder itself"
        return
    if name != "pleach.hpp" and not declares_public_names(name):
        yield "it declares nothing public, so it belongs in detail/"
    heavy = libraries_of(name, compiled=True) - {"posix"}
    if heavy and name not in ALWAYS_INLINE:
        yield f"with pleach::compiled it still brings in {', '.join(sorted(heavy))}"
    if name in ALSO_IN_CORE and libraries_of(name, compiled=False):
        yield "it must need only the standard library"


def implementation_problems():
    wanted = {name for name in reached("pleach.hpp", compiled=False) if name.endswith(".ipp")}
    for name in sorted(wanted ^ set(includes_of("implementation.hpp")[0])):
        yield f"it and pleach.hpp must both have, or both lack, {name}"


def program_problems(path):
    name = path.relative_to(ROOT).as_posix()
    is_example = not name.startswith(SHIPPED) or path.name == "one_kernel.cpp"
    for number, line in enumerate(path.read_text().splitlines(), 1):
        header = "".join(re.findall(r"^#include <pleach/(.*)>", line))
        inside = re.search(r"PLEACH_DETAIL|\bdetail::", line) or not is_public(header)
        if is_private(header) or (is_example and inside):
            yield f"{name}:{number}: it names something private"


def problems():
    for path in sorted(LIBRARY.rglob("*.[hi]pp")):
        name = path.relative_to(LIBRARY).as_posix()
        found = [*layer_problems(name), *(header_problems(name) if path.suffix == ".hpp" else [])]
        if name == "implementation.hpp":
            found = implementation_problems()
        yield from (f"include/pleach/{name}: {line}" for line in found)
    for folder in ["frontends", "examples", "kernels"]:
        for path in sorted((ROOT / folder).rglob("*.[hc]pp")):
            yield from program_problems(path)


if __name__ == "__main__":
    sys.exit("\n".join(problems()) or 0)
