"""Parameter files of the evalb program (Sekine and Collins)."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from rerank.base.errors import InputError
from rerank.base.files import PathLike, display_name, open_text
from rerank.trees.brackets import NOT_UTF8

MAX_FILE_SIZE = 100_000  # characters

_NUMBERS = {"DEBUG": 0, "MAX_ERROR": 10, "CUTOFF_LEN": 40, "LABELED": 1}
_ARITY = {"DELETE_LABEL": 1, "DELETE_LABEL_FOR_LENGTH": 1, "QUOTE_LABEL": 1, "EQ_LABEL": 2, "EQ_WORD": 2}


@dataclass(frozen=True)
class Parameters:
    max_error: int
    cutoff: int
    labelled: bool
    deleted: set[str]
    deleted_for_length: set[str]
    quote_tags: set[str]
    equal_labels: set[tuple[str, str]]  # each pair both ways round; not transitive
    equal_words: set[tuple[str, str]]


def read_parameters(path: PathLike) -> Parameters:
    with open_text(path) as stream:
        text = stream.read(MAX_FILE_SIZE + 1)
    numbers = dict(_NUMBERS)
    listed: dict[str, list[list[str]]] = {keyword: [] for keyword in _ARITY}
    if len(text) > MAX_FILE_SIZE:
        raise InputError(f"{display_name(path)}: not a parameter file: over {MAX_FILE_SIZE:,} characters")
    for number, line in enumerate(text.split("\n"), 1):
        keyword, *values = line.split() or ["#"]
        if keyword.startswith("#"):
            continue
        place = f"{display_name(path)}:{number}"
        if re.search("[\udc80-\udcff]", line):
            raise InputError(f"{place}: {NOT_UTF8}")
        if keyword in numbers:
            if not re.fullmatch(r"-?[0-9]{1,18}", " ".join(values)):
                raise InputError(f"{place}: {keyword} takes one whole number")
            numbers[keyword] = int(values[0])
        elif keyword not in listed:
            raise InputError(f"{place}: {keyword[:30]!r} is not one of evalb's parameters")
        elif len(values) != _ARITY[keyword]:
            raise InputError(
                f"{place}: {keyword} takes {'one value' if _ARITY[keyword] == 1 else 'two values'}"
            )
        else:
            listed[keyword].append(values)
    return Parameters(
        max_error=numbers["MAX_ERROR"],
        cutoff=numbers["CUTOFF_LEN"],
        labelled=bool(numbers["LABELED"]),
        deleted={label for (label,) in listed["DELETE_LABEL"]},
        deleted_for_length={label for (label,) in listed["DELETE_LABEL_FOR_LENGTH"]},
        quote_tags={label for (label,) in listed["QUOTE_LABEL"]},
        equal_labels=_both_ways(listed["EQ_LABEL"]),
        equal_words=_both_ways(listed["EQ_WORD"]),
    )


def _both_ways(pairs: Iterable[list[str]]) -> set[tuple[str, str]]:
    return {pair for one, other in pairs for pair in ((one, other), (other, one))}
