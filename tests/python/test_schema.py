"""The JSON Schema for editors, against the specs that pleach reads."""

import json
import re
from pathlib import Path

import pytest

jsonschema = pytest.importorskip("jsonschema")

ROOT = Path(__file__).resolve().parents[2]
SCHEMA = json.loads((ROOT / "docs/reference/spec.schema.json").read_text())


def specs():
    files = [*ROOT.glob("examples/*/*.json"), *ROOT.glob("tests/compatibility/stored/*/spec.json")]
    texts = [re.sub(r"(?m)(^|\s)//\s.*", "", file.read_text()) for file in files]
    for page in ROOT.glob("docs/*.md"):
        texts += re.findall(r"^```json\n(\{.*?)^```", page.read_text(), re.M | re.S)
    return [spec for spec in map(json.loads, texts) if "measure" in spec]


def test_every_spec_of_the_examples_and_the_manual_is_valid():
    assert len(specs()) > 10
    for spec in specs():
        jsonschema.validate(spec, SCHEMA)


@pytest.mark.parametrize(
    "slip",
    [
        {"max_trails": 5},
        {"measure": "./bench --fast"},
        {"metric": {"name": "ms", "goal": "minimum"}},
        {"parameters": {"tile": {"min": 1, "max": 8, "stride": 2}}},
        {"model": {"url": "http://127.0.0.1/v1", "command": ["agent"]}},
    ],
)
def test_a_slip_is_invalid(slip):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"parameters": {"tile": [1, 2]}, "measure": ["./bench"]} | slip, SCHEMA)
