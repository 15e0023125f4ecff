"""The `rerank` command: chooses the subcommand, and turns faults into one line and an exit status."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from rerank.base.errors import InputError
from rerank.cli.messages import compilation_note, say, warnings_as_lines

COMMANDS = {
    "parse": "parse text",
    "search": "find the phrases that match a tree pattern",
    "train": "train a model on a treebank",
    "pick": "rerank n-best lists, from this parser or another",
    "eval": "score parses against gold trees",
    "oracle": "score the most accurate candidate in each n-best list",
    "explain": "show why the best parse beat the second best",
    "info": "show what a model is made of",
}
_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(variable, "1")  # -j alone decides how many cores work
    if sys.stderr is None:  # `print` would send our messages to standard output
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    try:
        args = _arguments(argv)
        with _termination_as_exit(), compilation_note(), warnings_as_lines():
            status = args.run(args)
        if sys.stdout:
            sys.stdout.flush()
        return status or 0
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        _discard_output()
        return _PIPE_CLOSED
    except InputError as error:
        say(str(error))
    except MemoryError:
        say("out of memory")
    except OSError as error:
        say(f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error))
        _discard_output()
    return 1


def _arguments(argv: Sequence[str]) -> argparse.Namespace:
    """argparse ends a list of paths at the first option, and so would refuse `search NP --count FILE`."""
    parser = _argument_parser(argv)
    args, rest = parser.parse_known_args(argv)
    options = rest[: rest.index("--")] if "--" in rest else rest
    if rest and ("files" not in args or any(word.startswith("-") and word != "-" for word in options)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        args.files = [*args.files, *options, *rest[len(options) + 1 :]]
    return args


def _argument_parser(argv: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="rerank",
        description="A fast n-best constituency parser and reranker.",
        epilog='Try: echo "She read a book about trains." | rerank parse',
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        if name in argv[:1]:
            module = import_module(f"rerank.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run, usage_error=command.error)
    return parser


class _Version(argparse.Action):
    """Looks the version up only when it is asked for, since that is slow."""

    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print("rerank", version("rerank"))
        parser.exit()


@contextmanager
def _termination_as_exit() -> Iterator[None]:
    """Let `kill` or a closed terminal unwind the stack, so that unfinished output files are removed."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGQUIT") if hasattr(signal, name)]
    fatal = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]  # not under nohup
    for number in fatal:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


def _discard_output() -> None:
    """Python flushes standard output again at exit, and would report the same fault a second time."""
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
