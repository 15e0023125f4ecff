"""The language model over trees as a torch module, with what it learns from."""

import zlib
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from rerank.neural.training.batches import batch_size_within, deal
from rerank.neural.training.fitting import mixed_precision
from rerank.neural.training.modules import shared_dropout
from rerank.neural.tree_symbols import NOTHING, TreeSymbols
from rerank.trees.flat import FlatTree, NBest, join_trees

EMBEDDING_SIZE = 128
LSTM_SIZE = 256
LSTM_LAYERS = 2
DROPOUT = 0.2
BATCH_STEPS = (200, 5000)  # fewest and most


class TreeLessons:
    def __init__(self, trees: Sequence[FlatTree]) -> None:
        self.symbols = TreeSymbols.of(join_trees(trees)[0], (word for tree in trees for word in tree.words))
        self._steps = [self.symbols.steps(NBest.of([tree]))[0] for tree in trees]
        self._sizes = np.array(list(map(len, self._steps)))
        self.batch_size = batch_size_within(BATCH_STEPS, self._sizes.sum())

    def checksum(self) -> int:
        return zlib.crc32(np.concatenate(self._steps).tobytes())

    def deal(self, random: np.random.Generator) -> list[np.ndarray]:
        return deal(self._sizes, self.batch_size, random)

    def batch(self, trees: np.ndarray) -> Tensor:
        """(longest, batch, 2): symbols and words."""
        steps = [torch.from_numpy(self._steps[tree]) for tree in trees]
        return nn.utils.rnn.pad_sequence(steps, padding_value=NOTHING).long()


class TreeModule(nn.Module):
    """Every matrix reads values between -1 and 1, so its integer form needs no scale from its input."""

    def __init__(self, symbols: TreeSymbols) -> None:
        super().__init__()
        # The last rows are for NOTHING.
        self.symbols = nn.Embedding(symbols.symbol_rows + 1, EMBEDDING_SIZE)
        self.words = nn.Embedding(symbols.word_rows + 1, EMBEDDING_SIZE)
        self.tags = nn.Embedding(symbols.symbol_rows, EMBEDDING_SIZE)
        for table in (self.symbols, self.words, self.tags):
            nn.init.normal_(table.weight, std=0.1)
        sizes = [EMBEDDING_SIZE] + [LSTM_SIZE] * (LSTM_LAYERS - 1)
        self.layers = nn.ModuleList(nn.LSTM(size, LSTM_SIZE) for size in sizes)
        self.next_symbol = nn.Linear(LSTM_LAYERS * LSTM_SIZE, symbols.symbol_rows)
        self.context = nn.Linear(LSTM_LAYERS * LSTM_SIZE, EMBEDDING_SIZE)
        self.word_bias = nn.Parameter(torch.zeros(symbols.word_rows))

    def forward(self, steps: Tensor) -> Tensor:
        """Minus the log probability of all the trees. steps: (longest, batch, 2)."""
        symbols, words = steps.unbind(dim=-1)
        vectors = self.symbols(symbols % len(self.symbols.weight)) + self.words(
            words % len(self.words.weight)
        )
        outputs = [vectors.tanh()]
        for layer in self.layers:
            outputs.append(layer(shared_dropout(outputs[-1], DROPOUT, self.training))[0])
        after = shared_dropout(torch.cat(outputs[1:], dim=-1), DROPOUT, self.training)
        before, is_step, is_tag = functional.pad(after[:-1], (0, 0, 0, 0, 1, 0)), symbols >= 0, words >= 0
        context = (self.context(before[is_tag]) + self.tags(symbols[is_tag])).tanh()
        predictions = (
            (self.next_symbol(before[is_step]), symbols[is_step]),
            (functional.linear(context, self.words.weight[:-1], self.word_bias), words[is_tag]),
        )
        losses = [
            functional.cross_entropy(logits.float(), gold, reduction="sum") for logits, gold in predictions
        ]
        return losses[0] + losses[1]


def tree_model_loss(
    module: TreeModule, lessons: TreeLessons, trees: np.ndarray, device: torch.device
) -> Tensor:
    with mixed_precision():
        return module(lessons.batch(trees).to(device))
