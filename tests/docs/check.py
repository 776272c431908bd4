"""Holds the manual to the code: its C++ is compiled, its links lead somewhere, its tests exist.

Given the folder of an installed manual, it checks that one.
"""

import functools
import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMPILED = ["examples/**/*.cpp", "tests/compatibility/programs/*.cpp", "tests/docs/*.cpp"]


def squeezed(code):
    return re.sub(r"\s+", "", code)


@functools.cache
def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w\- ]", "", h.lower()).replace(" ", "-") for h in headings}


def problems(page, sources):
    text = page.read_text()
    for block in re.findall(r"^````?cpp\n(.*?)^```", text, re.M | re.S):
        is_generated = page.parent.name == "reference"
        if not is_generated and not any(squeezed(block) in source for source in sources):
            yield f"no compiled file has the code that begins: {block.splitlines()[0]}"
    prose = re.sub(r"^```.*?^```|`[^`\n]*`", "", text, flags=re.M | re.S)
    for path, anchor, title in re.findall(r'\]\(([^)#\s]*)#?([^)\s]*)(?: "([^"]*)")?\)', prose):
        if "://" in path:
            continue
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"nothing is at {path}#{anchor}"
        elif title and title not in target.read_text():
            yield f"{path} has no test named: {title}"


def main():
    sources = [squeezed(p.read_text()) for pattern in COMPILED for p in ROOT.glob(pattern)]
    top = Path(sys.argv[1]) if sys.argv[1:] else ROOT
    pages = [top / "README.md", *sorted(top.glob("docs/**/*.md"))]
    if top == ROOT:
        beside = ["CHANGELOG.md", "benchmarks/*.md", "examples/*/*.md", "tests/compatibility/*.md"]
        pages += [page for pattern in beside for page in ROOT.glob(pattern)]
    found = [f"{p.relative_to(top)}: {line}" for p in pages for line in problems(p, sources)]
    sys.exit("\n".join(found) or 0)


if __name__ == "__main__":
    main()
