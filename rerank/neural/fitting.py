"""The loss, the optimisers and the state that one epoch hands to the next."""

import pickle
from pathlib import Path
from typing import IO, Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rerank.base.errors import InputError
from rerank.neural.batches import Batch, Examples
from rerank.neural.chart import span_marginals
from rerank.neural.modules import LstmModule, SpanModule
from rerank.neural.muon import Muon

LEARNING_RATE = 5e-3
WEIGHT_DECAY = 0.1
WARM_UP = 0.03  # of the whole run
GRADIENT_LIMIT = 1.0


def tree_loss(potential: Tensor, spans: Tensor, lengths: np.ndarray) -> Tensor:
    """A stand-in that has the gradient of minus the log probability of the gold bracketings.

    That gradient is each span's marginal less one for a gold span (the TreeCRF of Zhang, Zhou and Li 2020),
    so parsing's own kernel supplies it.
    """
    charts = potential.detach().cpu().numpy()
    marginals = np.zeros_like(charts)
    for chart, length, marginal in zip(charts, lengths.tolist(), marginals, strict=True):
        span_marginals(chart, length, marginal)
    gradient = torch.from_numpy(marginals).to(potential.device)
    gradient[spans.unbind(dim=1)] -= 1
    return (gradient * potential).sum()


class Fitter:
    def __init__(self, examples: Examples, seed: int, epochs: int) -> None:
        self._examples, self._seed, self._epochs = examples, seed, epochs
        self._device = device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        module = SpanModule(LstmModule(examples.vocabulary), len(examples.chains), len(examples.tags))
        self.module, self.epoch = module.to(device), 0
        others = dict(module.named_parameters())
        lstm_matrices = [others.pop(name) for name in list(others) if ".weight_" in name]
        self._optimisers = (
            Muon(lstm_matrices, LEARNING_RATE, WEIGHT_DECAY),
            torch.optim.AdamW(
                others.values(), LEARNING_RATE, (0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True
            ),
        )
        # bfloat16 nearly halves the time on a processor that has it, and leaves a GPU's work as it is.
        self._precision = torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())

    def run_epoch(self) -> None:
        """Chance depends only on the seed and the epoch, so a resumed run ends as an unbroken one does."""
        random = np.random.default_rng([self._seed, self.epoch])
        torch.manual_seed(int(random.integers(2**63)))
        batches = self._examples.deal(random)
        for number, sentences in enumerate(batches):
            self._step(
                self._examples.batch(sentences), (self.epoch + (number + 0.5) / len(batches)) / self._epochs
            )
        self.epoch += 1

    def _step(self, batch: Batch, done: float) -> None:
        """Learn from one batch. `done` is the share of the run that is over, and sets the learning rate."""
        inputs, spans, chains, tags = (
            torch.from_numpy(array).to(self._device)
            for array in (batch.inputs, batch.spans, batch.chains, batch.tags)
        )
        with self._precision:
            potential, chain_logits, tag_logits = self.module(inputs, spans)
        loss = (
            tree_loss(potential, spans, batch.lengths)
            + functional.cross_entropy(chain_logits.float(), chains, reduction="sum")
            + functional.cross_entropy(tag_logits.float().flatten(0, 1), tags.flatten(), reduction="sum")
        )
        (loss / self._examples.batch_words).backward()
        torch.nn.utils.clip_grad_norm_(self.module.parameters(), GRADIENT_LIMIT)
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = LEARNING_RATE * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
            with self._precision:
                optimiser.step()
            optimiser.zero_grad()

    def save(self, stream: IO[bytes]) -> None:
        parts = [part.state_dict() for part in self._parts()]
        torch.save({"run": self._run(), "epoch": self.epoch, "parts": parts}, stream)

    def resume(self, checkpoint: Path) -> None:
        """Go on from a saved epoch, unless it belongs to another run."""
        try:
            saved = torch.load(checkpoint, self._device, weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError):
            raise InputError(f"{checkpoint}: damaged checkpoint; delete it to train from the start") from None
        if saved["run"] == self._run():
            self.epoch = saved["epoch"]
            for part, state in zip(self._parts(), saved["parts"], strict=True):
                part.load_state_dict(state)

    def _parts(self) -> list[Any]:
        return [self.module, *self._optimisers]

    def _run(self) -> tuple[int, int, int]:
        return self._examples.checksum(), self._seed, self._epochs
