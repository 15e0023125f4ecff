"""An n-best constituency parser and reranker.

Names are imported when first used, so that `rerank --help` need not wait for NumPy and Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rerank.base.errors import InputError
    from rerank.parser import Parser, load
    from rerank.phrase import Phrase
    from rerank.result import Parse, Result
    from rerank.scoring.ceiling import oracle
    from rerank.scoring.evaluation import evaluate
    from rerank.training import train

__all__ = ["InputError", "Parse", "Parser", "Phrase", "Result", "evaluate", "load", "oracle", "train"]

_MODULES = {
    "InputError": "base.errors",
    "Parse": "result",
    "Parser": "parser",
    "Phrase": "phrase",
    "Result": "result",
    "evaluate": "scoring.evaluation",
    "load": "parser",
    "oracle": "scoring.ceiling",
    "train": "training",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'rerank' has no attribute {name!r}")
    return getattr(import_module(f"rerank.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
