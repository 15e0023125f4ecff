"""Training the span network. Importing this module does not import torch."""

import importlib.util
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from rerank.base.errors import InputError
from rerank.base.files import atomic_output
from rerank.neural.batches import Examples
from rerank.neural.network import SpanNetwork
from rerank.trees.flat import FlatTree

EPOCHS = 25
EPOCHS_PER_SCORE = 5


def require_torch() -> None:
    if not all(map(importlib.util.find_spec, ("torch", "onnx"))):
        raise InputError(
            'training a network needs torch and onnx: run pip install ".[train]" in rerank\'s folder'
        )


def train_network(
    trees: Sequence[FlatTree],
    dev: Sequence[FlatTree],
    *,
    seed: int,
    score: Callable[[Sequence[FlatTree], Sequence[FlatTree]], float],
    epochs: int = EPOCHS,
    jobs: int = 1,
    checkpoint: Path | None = None,
    progress: Callable[[str], object] | None = None,
) -> SpanNetwork:
    """Train on a GPU if there is one, or else on `jobs` threads.

    `progress` gets a line each epoch, now and then with `score(dev, the network's trees)`. `checkpoint` is
    written after each epoch, and a run with the same trees, seed and epochs goes on from it.
    """
    require_torch()
    import torch

    from rerank.neural.export import export_network
    from rerank.neural.fitting import Fitter

    examples = Examples(trees)
    threads = torch.get_num_threads()
    torch.set_num_threads(jobs)
    try:
        with torch.random.fork_rng():
            torch.manual_seed(seed % 2**63)
            fitter = Fitter(examples, seed % 2**63, epochs)
            if checkpoint and checkpoint.exists():
                fitter.resume(checkpoint)
            while fitter.epoch < epochs:
                started = time.monotonic()
                fitter.run_epoch()
                if checkpoint:
                    with atomic_output(checkpoint, "wb") as stream:
                        fitter.save(stream)
                if progress:
                    line = f"network epoch {fitter.epoch} of {epochs}: {time.monotonic() - started:.0f} s"
                    if dev and (epochs - fitter.epoch) % EPOCHS_PER_SCORE == 0:
                        network = export_network(fitter.module, examples)
                        line += f", dev F1 {score(dev, [network.best_tree(tree.words) for tree in dev]):.2f}"
                    progress(line)
    finally:
        torch.set_num_threads(threads)
    return export_network(fitter.module, examples)
