"""The oracle curve as a picture."""

from importlib.util import find_spec
from pathlib import Path

from rerank.base.errors import InputError
from rerank.base.outputs import atomic_output

SUFFIXES = (".png", ".svg", ".pdf", ".eps", ".jpg", ".jpeg")


def check_plot(path: str) -> None:
    """Find what would stop `draw_curve` before the long work starts."""
    if find_spec("matplotlib") is None:
        raise InputError("drawing needs matplotlib, which the extra `plot` installs: pip install matplotlib")
    if Path(path).suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: the name of a plot must end in one of {' '.join(SUFFIXES)}")


def draw_curve(path: str, oracle: dict[int, float], reranked: float | None) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 4), dpi=150, layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="Candidates in the list (n)", ylabel="F1")
    axes.plot(list(oracle), list(oracle.values()), marker="o", label="Oracle")
    if reranked is not None:
        axes.axhline(reranked, color="C1", linestyle="--", label="Reranker")
    axes.set_xticks(list(oracle), [str(n) for n in oracle])
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    axes.legend()
    with atomic_output(path, "wb") as stream:
        figure.savefig(stream, format=Path(path).suffix[1:].lower())
