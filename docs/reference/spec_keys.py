"""The page and the JSON Schema of a spec, from the table by which its keys are read."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

TABLE = Path(__file__).resolve().parents[2] / "include/pleach/io/keys/spec_keys.inc"
WORD = {"type": ["string", "number", "boolean"]}
NAMED_TYPES: dict[str, Any] = {
    "any": {},
    "word": WORD,
    "command": {"type": "array", "items": {"anyOf": [WORD, {"type": "array", "items": WORD}]}},
}


class Key(NamedTuple):
    name: str
    type: str
    default: str
    meaning: str


def objects() -> dict[str, list[Key]]:
    sections = re.findall(r"^@(\w+)\n((?:\w.*\n)+)", TABLE.read_text(), re.M)
    return {
        name: [Key(*map(str.strip, row.split("|"))) for row in rows.splitlines()]
        for name, rows in sections
    }


def alternatives(text: str) -> list[str]:
    """Splits at each "or" that is outside brackets."""
    found = [""]
    for part in text.split(" or "):
        opened = sum(found[-1].count(c) for c in "[{") - sum(found[-1].count(c) for c in "]}")
        found.append(f"{found.pop()} or {part}" if opened else part)
    return found[1:]


def schema_of(text: str) -> dict[str, Any]:
    if len(choices := alternatives(text)) > 1:
        return {"anyOf": [schema_of(each) for each in choices]}
    match text[0]:
        case "@":
            return {"$ref": f"#/$defs/{text[1:]}"}
        case "[":
            return {"type": "array", "items": schema_of(text[1:-1])}
        case "{":
            return {"type": "object", "additionalProperties": schema_of(text[1:-1])}
        case '"':
            return {"enum": text.strip('"').split()}
    return {"$ref": f"#/$defs/{text}"} if text in NAMED_TYPES else {"type": text}


def schema() -> str:
    def described(key: Key) -> dict[str, Any]:
        default = f". Default: {key.default}" if key.default else ""
        return {"description": key.meaning + default, **schema_of(key.type)}

    anywhere: dict[str, Any] = {"$schema": {"type": "string"}, "description": {}}
    definitions = {
        name: {
            "type": "object",
            "properties": {key.name: described(key) for key in keys} | anywhere,
            "additionalProperties": False,
        }
        for name, keys in objects().items()
    }
    whole = {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "A spec of pleach",
        "$ref": "#/$defs/spec",
        "$defs": definitions | NAMED_TYPES,
    }
    return json.dumps(whole, indent=1) + "\n"


def in_words(text: str) -> str:
    def one(choice: str) -> str:
        match choice[0]:
            case "@":
                return f"[{choice[1:]}](#{choice[1:]})"
            case "[" | "{":
                kind = "list" if choice[0] == "[" else "map"
                return kind if choice[1:-1] == "any" else f"{kind} of {in_words(choice[1:-1])}"
            case '"':
                return ", ".join(f"`{word}`" for word in choice.strip('"').split())
        return choice

    return " or ".join(map(one, alternatives(text)))


def page() -> str:
    text = (
        "# The keys of a spec\n\n[The manual](../spec.md) explains them. A *command* is a list of "
        "arguments, and a *word* is text or a number.\nAny object may also have a `description`. "
        'For help in an editor, point `"$schema"` at\n[`spec.schema.json`](spec.schema.json).\n'
    )
    for name, keys in objects().items():
        text += f"\n## {name}\n\n| Key | Type | Default | Meaning |\n|---|---|---|---|\n"
        for key in keys:
            text += f"| `{key.name}` | {in_words(key.type)} | {key.default} | {key.meaning} |\n"
    return text
