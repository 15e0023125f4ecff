"""A pretrained encoder as a torch module, under a BiLSTM that turns its pieces into words."""

from typing import TYPE_CHECKING

from torch import Tensor, nn

from rerank.neural.training.adapters import with_adapters
from rerank.neural.training.modules import shared_dropout

if TYPE_CHECKING:
    from rerank.neural.training.pretrained import Pretrained

TOP_SIZE = 256  # in each direction
DROPOUT = 0.1


class TopModule(nn.Module):
    """The BiLSTM alone, over word vectors that are already there."""

    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.top, self.size, self.dropout = nn.LSTM(inputs, size, bidirectional=True), 2 * size, DROPOUT

    def forward(self, words: Tensor, *_: Tensor) -> Tensor:
        """words: (n + 2, batch, inputs).  Returns (n + 2, batch, size)."""
        return self.top(shared_dropout(words.float(), DROPOUT, self.training))[0]


class PieceModule(TopModule):
    def __init__(self, public: "Pretrained") -> None:
        super().__init__(public.model.config.hidden_size, TOP_SIZE)
        self.public = public
        self.pretrained = with_adapters(
            public.model
        ).eval()  # in a few epochs, its dropout only slows it down

    def forward(self, pieces: Tensor, *others: Tensor) -> Tensor:
        """pieces and then a mask: (windows, width).  Last, places: (n + 2, batch, 2)."""
        mask, places = others
        vectors = self.pretrained(input_ids=pieces, attention_mask=mask).last_hidden_state
        return super().forward(vectors.flatten(0, 1)[places].mean(dim=2))
