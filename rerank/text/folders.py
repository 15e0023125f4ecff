"""The documents of a folder, and the kind of input that a file's name implies."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from rerank.base.errors import InputError
from rerank.base.files import PathLike, files_in, is_gzipped

KINDS_BY_SUFFIX = {".txt": "text", ".md": "markdown", ".jsonl": "jsonl"}


class Document(NamedTuple):
    path: str
    was_found: bool  # in a folder, so that a fault in it need not stop the others


def kind_by_name(path: PathLike) -> str | None:
    name = Path(path)
    return KINDS_BY_SUFFIX.get(
        (name.with_suffix("") if is_gzipped(path) and name.suffix else name).suffix.lower()
    )


def documents_of(paths: Iterable[str], warn: Callable[[str], None]) -> list[Document]:
    """Files as they are named, and the documents in folders. A mistyped name is found before any work."""
    documents, others = [], 0
    *first, last = KINDS_BY_SUFFIX
    wanted = f"{', '.join(first)} or {last}"
    for path in paths:
        if path == "-" or not os.path.isdir(path):
            if path != "-":
                os.stat(path)
            documents.append(Document(path, False))
            continue
        files = list(files_in(path))
        found = [Document(file, True) for file in files if kind_by_name(file) or os.path.isdir(file)]
        if not found:
            raise InputError(f"{path}: the folder has no {wanted} file")
        documents, others = documents + found, others + len(files) - len(found)
    if others:
        warn(f"passed over {others:,} file{'s' * (others > 1)} not ending in {wanted}")
    return documents
