"""Where shipped files live: inside the package in a wheel, beside it in a checkout."""

import sys
from pathlib import Path

# Runs one of our modules. -P keeps a `mind_dag` folder in the working directory from being imported in our place.
PYTHON = (sys.executable, "-P", "-m")

_PACKAGE = Path(__file__).parents[1]


def shipped(name: str) -> Path:
    return _PACKAGE / name if (_PACKAGE / name).exists() else _PACKAGE.parent / name


def data_path(*parts: str) -> Path:
    return shipped("data").joinpath(*parts)
