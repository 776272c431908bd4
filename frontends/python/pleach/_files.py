"""Writing the package's own documents."""

import json
import os
from pathlib import Path
from typing import Any


def write_json(file: Path, document: Any) -> None:
    """A reader sees the old document or the new one, and never a part."""
    partial = file.with_name(f"{file.name}.{os.getpid()}")
    partial.write_text(json.dumps(document), encoding="utf-8")
    partial.replace(file)
