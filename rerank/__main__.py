"""The process behind `rerank` and `python -m rerank`."""

import os
import sys
from contextlib import suppress

from rerank.cli.main import main


def run() -> None:
    """Leave at once: Python would wait for abandoned tasks after Ctrl-C, and then walk Numba's objects."""
    try:
        status = main()
    except SystemExit as stop:
        status = int(stop.code or 0)
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):  # `main` has reported it, or the stream was never open
            stream.flush()
    os._exit(status)


if __name__ == "__main__":
    run()
