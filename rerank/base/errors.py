"""The one exception for faults in what a user gave us."""

from importlib.util import find_spec


class InputError(ValueError):
    """A bad file, model or argument. The message is one line: `FILE:LINE: cause` where there is a place."""


def require(extra: str, task: str, *modules: str) -> None:
    """Name the extra that installs whichever of the modules are missing."""
    if missing := [name for name in modules if not find_spec(name)]:
        raise InputError(
            f'{task} needs {" and ".join(missing)}: run pip install ".[{extra}]" in rerank\'s folder'
        )
