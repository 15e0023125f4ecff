"""The optimisers, and the state that one epoch hands to the next."""

import pickle
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from rerank.base.errors import InputError
from rerank.neural.muon import Muon

LEARNING_RATE = 5e-3
PRETRAINED_RATE = 1e-4
WEIGHT_DECAY = 0.1
WARM_UP = 0.03  # of the whole run
PRETRAINED_WARM_UP = 0.1  # the new layers' first gradients are noise
GRADIENT_LIMIT = 1.0


class Lessons(Protocol):
    batch_size: int

    def deal(self, random: np.random.Generator) -> list[np.ndarray]: ...

    def checksum(self) -> int: ...


Loss = Callable[[Any, Any, np.ndarray, torch.device], Tensor]  # module, lessons, a batch's items, device


def mixed_precision() -> torch.autocast:
    """bfloat16 nearly halves the time on a processor that has it, and leaves a GPU's work as it is."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


class Fitter:
    def __init__(self, module: nn.Module, lessons: Lessons, loss: Loss, seed: int, epochs: int) -> None:
        self._lessons, self._loss, self._seed, self._epochs = lessons, loss, seed, epochs
        self._run = lessons.checksum(), seed, epochs
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.module, self.epoch = module.to(self._device), 0
        others = {name: weights for name, weights in module.named_parameters() if weights.requires_grad}
        pretrained = [others.pop(name) for name in list(others) if ".pretrained." in name]
        lstm_matrices = [others.pop(name) for name in list(others) if ".weight_" in name]
        groups: list[dict[str, Any]] = [
            {"params": list(others.values())},
            {"params": pretrained, "peak": PRETRAINED_RATE, "warm_up": PRETRAINED_WARM_UP},
        ]
        self._optimisers = (
            Muon(lstm_matrices, LEARNING_RATE, WEIGHT_DECAY),
            torch.optim.AdamW(groups, LEARNING_RATE, (0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True),
        )

    def run_epoch(self, progress: Callable[[float], object]) -> None:
        """Chance depends only on the seed and the epoch, so a resumed run ends as an unbroken one does."""
        random = np.random.default_rng([self._seed, self.epoch])
        torch.manual_seed(int(random.integers(2**63)))
        batches = self._lessons.deal(random)
        for number, items in enumerate(batches):
            self._step(items, done := (self.epoch + (number + 0.5) / len(batches)) / self._epochs)
            progress(done)
        self.epoch += 1

    def _step(self, items: np.ndarray, done: float) -> None:
        """Learn from one batch. `done` is the share of the run that is over, and sets the learning rate."""
        (self._loss(self.module, self._lessons, items, self._device) / self._lessons.batch_size).backward()
        torch.nn.utils.clip_grad_norm_(self.module.parameters(), GRADIENT_LIMIT)
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                warm_up = group.get("warm_up", WARM_UP)
                group["lr"] = group.get("peak", LEARNING_RATE) * min(
                    done / warm_up, (1 - done) / (1 - warm_up)
                )
            with mixed_precision():
                optimiser.step()
            optimiser.zero_grad()

    def save(self, stream: IO[bytes]) -> None:
        parts = [part.state_dict() for part in self._parts()]
        torch.save({"run": self._run, "epoch": self.epoch, "parts": parts}, stream)

    def resume(self, checkpoint: Path) -> None:
        """Go on from a saved epoch, unless it belongs to another run."""
        try:
            saved = torch.load(checkpoint, "cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError):
            raise InputError(f"{checkpoint}: damaged checkpoint; delete it to train from the start") from None
        if saved["run"] == self._run:
            self.epoch = saved["epoch"]
            for part, state in zip(self._parts(), saved["parts"], strict=True):
                part.load_state_dict(state)

    def _parts(self) -> list[Any]:
        return [self.module, *self._optimisers]
