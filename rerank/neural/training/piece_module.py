"""A pretrained encoder as a torch module, under a BiLSTM that turns its pieces into words."""

from typing import TYPE_CHECKING

from torch import Tensor, nn

from rerank.neural.training.adapters import with_adapters
from rerank.neural.training.modules import shared_dropout

if TYPE_CHECKING:
    from rerank.neural.training.pretrained import Pretrained

TOP_SIZE = 256  # in each direction
DROPOUT = 0.1


class PieceModule(nn.Module):
    def __init__(self, public: "Pretrained") -> None:
        super().__init__()
        self.public, self.size, self.dropout = public, 2 * TOP_SIZE, DROPOUT
        self.pretrained = with_adapters(
            public.model
        ).eval()  # in a few epochs, its own dropout only slows it down
        self.top = nn.LSTM(public.model.config.hidden_size, TOP_SIZE, bidirectional=True)

    def forward(self, pieces: Tensor, mask: Tensor, places: Tensor) -> Tensor:
        """pieces, mask: (windows, width).  places: (n + 2, batch, 2).  Returns (n + 2, batch, size)."""
        vectors = self.pretrained(input_ids=pieces, attention_mask=mask).last_hidden_state
        words = vectors.flatten(0, 1)[places].mean(dim=2)
        return self.top(shared_dropout(words, DROPOUT, self.training))[0]
