"""What the commands say, besides their records."""

import logging
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from rerank.base.characters import printable


def say(message: str) -> None:
    print("rerank:", printable(" ".join(message.splitlines())), file=sys.stderr, flush=True)


def show(lines: Iterable[str]) -> None:
    """A report on standard output. It may quote labels and words from the user's files."""
    for line in lines:
        print(printable(line))


@contextmanager
def warnings_as_lines() -> Iterator[None]:
    """And what our own modules log."""
    logger, handler = logging.getLogger("rerank"), _Saying()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(str(message))
            yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(logging.NOTSET)


class _Saying(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def compilation_note() -> Iterator[None]:
    """Explain the wait, once, if a kernel is not in the cache."""
    from numba.core import event

    class Note(event.Listener):
        given = False

        def on_start(self, _: Any) -> None:
            if not self.given:
                self.given = True
                say("compiling for this machine; later runs start at once")

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Note()):
        yield


@contextmanager
def progress_counter(wanted: bool) -> Iterator[Callable[[int], object]]:
    """Counts sentences on standard error, if that is a terminal."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda count: None
        return
    from tqdm import tqdm

    with tqdm(unit=" sentences", delay=1.0) as bar:
        yield bar.update
