"""Writes the pages of this folder from the public headers. With --check, says which are stale.

It relies on clang-format's layout: a declaration starts in the first column, under its comment.
"""

import functools
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import spec_keys

HERE = Path(__file__).resolve().parent
LIBRARY = HERE.parents[1] / "include" / "pleach"
MOST_NAMES = 250
NOTICE = "<!-- Generated from the library's sources by `./dev format`. -->\n"

TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?\*/|R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|\w+|::|.""", re.S
)
NOT_FOR_READERS = [
    r"^namespace (pleach::)?detail \{.*?^\}  // namespace (pleach::)?detail\n",
    r"^(#|namespace pleach \{|\}  // namespace pleach|extern template)[^\n]*\n",
    r"^ (private|protected):\n.*?(?=^ public:|^\};)",
    r"^  static_assert\(.*?\);\n",
    r"\[\[nodiscard\]\] | /\*(unused|tag)\*/|  // NOLINT[^\n]*",
]


@dataclass
class Entry:
    name: str
    comment: str
    code: str


def without_bodies(code: str) -> str:
    """Each function's definition becomes its declaration."""
    kept = ""
    start = 0  # in `kept`, of the declaration that is being read
    parentheses = skipped = 0
    for match in TOKEN.finditer(code):
        token = match[0]
        if skipped:
            skipped += (token == "{") - (token == "}")
            continue
        parentheses += (token == "(") - (token == ")")
        if token == "{" and not parentheses and is_function(kept[start:]):
            initialisers = r"(?<=[)t])\s+:\s+\w+\(.*"  # after ")" or "noexcept"
            kept = kept[:start] + re.sub(initialisers, "", kept[start:], flags=re.S).rstrip() + ";"
            start, skipped = len(kept), 1
            continue
        kept += token
        if not parentheses and (token in "{};" or token.startswith("//")):
            start = len(kept)
    return kept


def outline(declaration: str) -> str:
    """A declaration without its template heads and with nothing in its parentheses."""
    text = re.sub(r"operator(\(\)|[^\w\s(]+)", "operator", declaration)
    text = re.sub(r"requires requires.*\n", "", text)
    for inner in [r"\([^()]*\)", r"<[^<>]*>"]:
        while re.search(inner, text):
            text = re.sub(inner, "@" if "(" in inner else "", text)
    return re.sub(r"template\s|requires@", "", text).replace("@", "()")


def is_function(declaration: str) -> bool:
    return "()" in outline(declaration) and "=" not in outline(declaration)


def name_of(declaration: str) -> str:
    text = outline(declaration)
    named = re.match(r"\s*(?:enum class|struct|class|concept|using) (\w+)", text)
    named = named or re.search(r"([\w:]+)\s*[(={]", text)
    assert named, f"no name in: {declaration}"
    return named[1]


def entries_of(header: Path) -> Iterator[Entry]:
    code = header.read_text()
    for pattern in NOT_FOR_READERS:
        code = re.sub(pattern, "", code, flags=re.M | re.S)
    scope, comment = "", ""
    lines: list[str] = []
    for line in without_bodies(code).splitlines():
        if opened := re.fullmatch(r"namespace (?:pleach::)?(\w+) \{", line):
            scope = opened[1] + "::"
        elif line.startswith("}  // namespace"):
            scope = ""
        elif line.startswith("///"):
            comment += line[4:] + "\n"
        elif lines or (line and not line.startswith("//")):
            lines.append(line)
            text = re.sub(r"\n+(?=\n\})", "", "\n".join(lines))
            bare = "".join(m[0] for m in TOKEN.finditer(text) if m[0][:2] not in ("//", 'R"'))
            if bare.rstrip().endswith(";") and bare.count("{") == bare.count("}"):
                if "::" not in name_of(bare):  # else a member, which its class has declared
                    yield Entry(scope + name_of(bare), comment, text)
                comment, lines = "", []


@functools.cache
def documented_details() -> dict[str, str]:
    """The plain types of the namespace `detail` that have a comment, by name."""
    declaration = r"^((?:///.*\n)+(?:struct (\w+) \{\n(?:.*\n)*?\};|using (\w+) =[^;]*;))"
    text = "\n".join(header.read_text() for header in sorted(LIBRARY.rglob("*.hpp")))
    return {a or b: code for code, a, b in re.findall(declaration, text, re.M)}


def details_of(entry: Entry, shown: set[str]) -> Iterator[str]:
    """A program fills or reads these through the entry, and need not name them."""
    for name in re.findall(r"detail::(\w+)", entry.code):
        if name in documented_details() and name not in shown:
            shown.add(name)
            code = documented_details()[name].replace("[[nodiscard]] ", "")
            yield f"In `detail`:\n\n```cpp\n{without_bodies(code)}\n```\n"


def section(header: Path, entries: list[Entry]) -> str:
    preamble = header.read_text().split("#include")[0]
    summary = "".join(re.findall(r"^// (.*\n)", preamble, re.M))
    blocks = [f"## `<pleach/{header.relative_to(LIBRARY).as_posix()}>`\n", summary]
    shown: set[str] = set()
    for before, entry in zip([None, *entries], entries, strict=False):
        if not before or before.name != entry.name:
            blocks.append(f"### {entry.name}\n")
            if not entry.comment:
                sys.exit(f"{header}: {entry.name} is public, and needs a /// comment")
        blocks += [f"```cpp\n{entry.code}\n```\n", entry.comment, *details_of(entry, shown)]
    return "\n".join(filter(None, blocks))


def pages() -> dict[str, str]:
    sections: dict[str, list[str]] = {}
    links: dict[str, set[str]] = {}
    for header in sorted(LIBRARY.rglob("*.hpp")):
        # `names_of` lists an enumeration's words for `name`, and is not called otherwise.
        is_public = LIBRARY in header.parents[:2] and "detail" not in header.parts
        entries = [*entries_of(header)] if is_public else []
        entries = [entry for entry in entries if entry.name != "names_of"]
        if not entries:
            continue
        page = header.relative_to(LIBRARY).parts[0].removesuffix(".hpp")
        sections.setdefault(page, []).append(section(header, entries))
        for entry in entries:
            anchor = entry.name.replace("::", "").lower()
            links.setdefault(page, set()).add(f"[{entry.name}]({page}.md#{anchor})")

    if (
        count := len({link.split("]")[0] for each in links.values() for link in each})
    ) > MOST_NAMES:
        sys.exit(f"there are {count} public names; keep them to {MOST_NAMES}")

    index = (
        "# Reference\n\n[The keys of a spec](spec-keys.md), and every public name, by its folder. "
        "All are in the namespace `pleach`.\n"
    )
    for page, names in links.items():
        index += f"\n## [{page}]({page}.md)\n\n" + ",\n".join(sorted(names)) + "\n"
    found = {f"{page}.md": "\n".join([f"# {page}\n", *parts]) for page, parts in sections.items()}
    found |= {"README.md": index, "spec-keys.md": spec_keys.page()}
    written = {name: NOTICE + text for name, text in found.items()}
    return written | {"spec.schema.json": spec_keys.schema()}


def main() -> None:
    wanted = pages()
    present = {page.name: page.read_text() for page in [*HERE.glob("*.md"), *HERE.glob("*.json")]}
    stale = sorted(name for name in {*wanted, *present} if wanted.get(name) != present.get(name))
    if stale and "--check" in sys.argv:
        sys.exit(f"docs/reference is out of date ({', '.join(stale)}): run ./dev format")
    for name in stale:
        if name in wanted:
            (HERE / name).write_text(wanted[name])
        else:
            (HERE / name).unlink()


if __name__ == "__main__":
    main()
