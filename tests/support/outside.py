"""Public data that is not ours to ship. docs/contributing.md says what the folder holds."""

import os
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("OUTSIDE_DATA") or Path(__file__).parents[3] / "shared" / "data")


def needed(name):
    if not (path := FOLDER / name).exists():
        pytest.skip(f"It needs {name} in the folder that OUTSIDE_DATA names.")
    return path
