"""From the name that a user gives a model to its file."""

import os
from pathlib import Path

from rerank.base.errors import InputError
from rerank.base.files import PathLike
from rerank.base.own_files import is_model

SHIPPED = ("english", "english-large", "biomedical")
SHIPPED_PREFIX = "shipped:"
DEFAULT_MODEL = f"{SHIPPED_PREFIX}english"


def model_path(model: PathLike) -> PathLike:
    if not isinstance(model, str | os.PathLike):
        raise InputError(f"a model is a name or a path, not {type(model).__name__}")
    if model in SHIPPED and is_model(model):
        raise InputError(
            f"{model} is both a shipped model and a model file here: "
            f"write {os.path.join(os.curdir, model)} for the file, or {SHIPPED_PREFIX}{model}"
        )
    if name := shipped_name(model):
        return _shipped_folder() / f"{name}.model"
    if not os.path.exists(model):
        raise InputError(f"{model}: no such model file (the shipped models are {', '.join(SHIPPED)})")
    return model


def shipped_name(model: PathLike) -> str | None:
    name = isinstance(model, str) and model.removeprefix(SHIPPED_PREFIX)
    return str(name) if name in SHIPPED else None


def _shipped_folder() -> Path:
    """Inside the package once installed; beside it in a checkout."""
    package = Path(__file__).parents[1]
    return (package if (package / "grammars").is_dir() else package.parent) / "grammars"
