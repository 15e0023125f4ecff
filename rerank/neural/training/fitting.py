"""The optimiser, and the state from which an interrupted run goes on."""

import pickle
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from rerank.base.errors import InputError

LEARNING_RATE = 5e-3
ADAPTER_RATE = 1e-3
TOP_RATE = 2e-3  # of the new layers above a pretrained encoder
WEIGHT_DECAY = 0.1
WARM_UP = 0.03  # of the whole run
GRADIENT_LIMIT = 1.0


class Lessons(Protocol):
    batch_size: int

    def deal(self, random: np.random.Generator) -> list[Any]: ...

    def checksum(self) -> int: ...


Loss = Callable[[Any, Any, Any, torch.device], Tensor]  # module, lessons, a batch's items, device


def mixed_precision() -> torch.autocast:
    """bfloat16 nearly halves the time on a processor that has it, and leaves a GPU's work as it is."""
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


class Fitter:
    def __init__(
        self, module: nn.Module, lessons: Lessons, loss: Loss, seed: int, epochs: int, rate: float | None
    ) -> None:
        self._lessons, self._loss, self._seed, self._epochs = lessons, loss, seed, epochs
        self._run = lessons.checksum(), seed, epochs
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.module, self._place = module.to(self._device), (0, 0)  # the next epoch and batch
        self._learned = {
            name: weights for name, weights in module.named_parameters() if weights.requires_grad
        }
        adapters = [weights for name, weights in self._learned.items() if ".pretrained." in name]
        others = [weights for name, weights in self._learned.items() if ".pretrained." not in name]
        groups: list[dict[str, Any]] = [
            {"params": others, "peak": rate or (TOP_RATE if adapters else LEARNING_RATE)},
            {"params": adapters, "peak": ADAPTER_RATE},
        ]
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True)

    def steps(self) -> Iterator[float]:
        """Learn from each remaining batch, and then yield the share of the run that is over.

        Chance depends only on the seed and the batch, so on a CPU a resumed run ends as an unbroken one does.
        """
        while self._place[0] < self._epochs:
            epoch, first = self._place
            random = np.random.default_rng([self._seed, epoch])
            batches = self._lessons.deal(random)
            seeds = random.integers(2**63, size=len(batches)).tolist()
            for number in range(first, len(batches)):
                torch.manual_seed(seeds[number])
                self._step(batches[number], done := (epoch + (number + 0.5) / len(batches)) / self._epochs)
                self._place = (epoch, number + 1) if number + 1 < len(batches) else (epoch + 1, 0)
                yield done

    def _step(self, items: Any, done: float) -> None:
        """Learn from one batch. `done` is the share of the run that is over, and sets the learning rate."""
        (self._loss(self.module, self._lessons, items, self._device) / self._lessons.batch_size).backward()
        torch.nn.utils.clip_grad_norm_(self._learned.values(), GRADIENT_LIMIT)
        for group in self._optimiser.param_groups:
            group["lr"] = group["peak"] * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
        self._optimiser.step()
        self._optimiser.zero_grad()

    def save(self, stream: IO[bytes]) -> None:
        learned = {name: weights.detach() for name, weights in self._learned.items()}
        state = {"place": self._place, "weights": learned, "optimiser": self._optimiser.state_dict()}
        torch.save({"run": self._run} | state, stream)

    def resume(self, checkpoint: Path) -> None:
        """Go on from a saved batch, unless it belongs to another run."""
        try:
            saved = torch.load(checkpoint, "cpu", weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError):
            raise InputError(f"{checkpoint}: damaged checkpoint; delete it to train from the start") from None
        if saved["run"] == self._run:
            self._place = saved["place"]
            self.module.load_state_dict(saved["weights"], strict=False)
            self._optimiser.load_state_dict(saved["optimiser"])
