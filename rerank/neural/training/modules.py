"""The network as torch modules, for training. `export.py` hands their weights to the kernels that parse."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from rerank.neural.heads import LEAK
from rerank.neural.vocabulary import RESERVED_ROWS, UNKNOWN, Vocabulary

FORM_SIZE = 96
CLUE_SIZE = 96
LSTM_SIZE = 192  # in each direction
LSTM_LAYERS = 3
SPAN_SIZE = 128
CHAIN_SIZE = 256
ARC_SIZE = 128
WIDEST = 15  # wider spans share this one's embedding

DROPOUT = 0.3
LIGHT_DROPOUT = 0.15  # with millions of words to learn from
FORM_DROPOUT = 0.15
CLUE_DROPOUT = 0.1
EMBEDDING_SCALE = 0.1  # of the first weights


def shared_dropout(vectors: Tensor, rate: float, training: bool) -> Tensor:
    """Drop the same units at every word (Gal and Ghahramani 2016). vectors: (words, batch, size)."""
    return vectors * functional.dropout(torch.ones_like(vectors[0]), rate, training)


class Outputs(NamedTuple):
    potential: Tensor  # (batch, n + 1, n + 1)
    chain_logits: Tensor  # (m, chains)
    tag_logits: Tensor  # (n, batch, tags)
    arcs: Tensor | None


class LstmSizes(NamedTuple):
    form: int
    clue: int
    lstm: int
    layers: int


class LstmModule(nn.Module):
    """Embeddings under a stack of BiLSTMs, each but the first added to its own input."""

    def __init__(
        self, vocabulary: Vocabulary, sizes: LstmSizes | None = None, is_light: bool = False
    ) -> None:
        super().__init__()
        form, clue, lstm, layers = sizes or (FORM_SIZE, CLUE_SIZE, LSTM_SIZE, LSTM_LAYERS)
        self.vocabulary, self.size, self.dropout = (
            vocabulary,
            2 * lstm,
            LIGHT_DROPOUT if is_light else DROPOUT,
        )
        self.forms = nn.Embedding(RESERVED_ROWS + len(vocabulary.forms), form)
        self.clues = nn.EmbeddingBag(RESERVED_ROWS + len(vocabulary.clues), clue, mode="sum")
        nn.init.normal_(self.forms.weight, std=EMBEDDING_SCALE)
        nn.init.normal_(self.clues.weight, std=EMBEDDING_SCALE)
        inputs = [form + clue] + [self.size] * (layers - 1)
        self.layers = nn.ModuleList(nn.LSTM(size, lstm, bidirectional=True) for size in inputs)

    def embed(self, rows: Tensor) -> Tensor:
        if self.training:
            chance = torch.rand(rows.shape, device=rows.device)
            dropped = torch.cat([chance[..., :1] < FORM_DROPOUT, chance[..., 1:] < CLUE_DROPOUT], dim=-1)
            rows = rows.masked_fill(dropped & (rows >= RESERVED_ROWS), UNKNOWN)
        clues = self.clues(rows[..., 1:].flatten(0, 1)).unflatten(0, rows.shape[:2])
        return torch.cat([self.forms(rows[..., 0]), clues], dim=-1)

    def forward(self, rows: Tensor) -> Tensor:
        """rows: (n + 2, batch, 1 + clues), from `Vocabulary.rows`. Returns (n + 2, batch, size)."""
        states = self.embed(rows)
        for depth, layer in enumerate(self.layers):
            output = layer(shared_dropout(states, self.dropout, self.training))[0]
            states = states + output if depth else output
        return states


class ArcHead(nn.Module):
    """A biaffine score for each word and each governor that it might have (Dozat and Manning 2017)."""

    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        self.dependent, self.governor = nn.Linear(size, width), nn.Linear(size, width)
        self.mixing = nn.Linear(width, width)
        nn.init.zeros_(self.mixing.weight)

    def forward(self, words: Tensor) -> Tensor:
        """words: (n, batch, size).  Returns (batch, dependent, governor)."""
        dependents, governors = (
            functional.leaky_relu(layer(words), LEAK) for layer in (self.dependent, self.governor)
        )
        return self.mixing(dependents).permute(1, 0, 2) @ governors.permute(1, 2, 0)


class SpanHeads(nn.Module):
    """From any encoder's vectors: biaffine scores for spans and arcs, and softmaxes for chains and tags."""

    def __init__(
        self, size: int, dropout: float, chains: int, tags: int, sizes: tuple[int, int, int] | None = None
    ) -> None:
        super().__init__()
        span, chain, arc = sizes or (SPAN_SIZE, CHAIN_SIZE, ARC_SIZE)
        self.dropout, self.sizes = dropout, [span, span, chain, chain]
        self.boundary = nn.Linear(size, sum(self.sizes))
        self.biaffine = nn.Linear(span, span)
        self.widths = nn.Embedding(WIDEST + 1, chain)
        self.chain = nn.Linear(chain, chains)
        self.tag = nn.Linear(size, tags)
        self.arcs = ArcHead(size, arc) if arc else None
        for weights in (self.biaffine.weight, self.widths.weight):
            nn.init.zeros_(weights)

    def forward(self, states: Tensor, spans: Tensor) -> Outputs:
        """states: (n + 2, batch, size).  spans: (m, 3) sentence, start and end."""
        states = shared_dropout(states, self.dropout, self.training)
        half = states.shape[-1] // 2
        boundaries = torch.cat([states[:-1, :, :half], states[1:, :, half:]], dim=-1)
        left, right, starts, ends = self.boundary(boundaries).split(self.sizes, dim=-1)
        left, right = (
            shared_dropout(functional.leaky_relu(side, LEAK), self.dropout, self.training)
            for side in (left, right)
        )
        # Trees sum many potentials, so these need float32.
        with torch.autocast(states.device.type, enabled=False):
            potential = self.biaffine(left.float()).permute(1, 0, 2) @ right.float().permute(1, 2, 0)
        sentence, start, end = spans.unbind(dim=1)
        batch = states.shape[1]
        hidden = (
            starts.flatten(0, 1).index_select(0, start * batch + sentence)
            + ends.flatten(0, 1).index_select(0, end * batch + sentence)
            + self.widths((end - start).clamp(max=WIDEST))
        )
        words = states[1:-1]
        return Outputs(
            potential, self.chain(hidden.relu()), self.tag(words), self.arcs(words) if self.arcs else None
        )


class SpanModule(nn.Module):
    def __init__(self, encoder: Any, heads: SpanHeads) -> None:
        super().__init__()
        self.encoder, self.heads = encoder, heads

    @classmethod
    def new(cls, encoder: Any, chains: int, tags: int) -> "SpanModule":
        return cls(encoder, SpanHeads(encoder.size, encoder.dropout, chains, tags))

    def forward(self, inputs: Sequence[Tensor], spans: Tensor) -> Outputs:
        return self.heads(self.encoder(*inputs), spans)
