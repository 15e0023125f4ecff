"""A pretrained encoder as a torch module, under a BiLSTM that turns its pieces into words."""

from copy import deepcopy
from typing import Any

from torch import Tensor, nn

from rerank.neural.modules import shared_dropout
from rerank.neural.pieces import PieceCutter

TOP_SIZE = 256  # in each direction
DROPOUT = 0.1


class PieceModule(nn.Module):
    def __init__(self, cutter: PieceCutter, model: Any) -> None:
        super().__init__()
        self.cutter, self.size, self.dropout = cutter, 2 * TOP_SIZE, DROPOUT
        self.pretrained = deepcopy(model).eval()  # in a few epochs, its own dropout only slows it down
        # Pieces that the treebank lacks must stay comparable with those that it has.
        self.pretrained.get_input_embeddings().requires_grad_(False)
        self.top = nn.LSTM(model.config.hidden_size, TOP_SIZE, bidirectional=True)

    def forward(self, pieces: Tensor, mask: Tensor, places: Tensor) -> Tensor:
        """pieces, mask: (windows, width).  places: (n + 2, batch, 2).  Returns (n + 2, batch, size)."""
        vectors = self.pretrained(input_ids=pieces, attention_mask=mask).last_hidden_state
        words = vectors.flatten(0, 1)[places].mean(dim=2)
        return self.top(shared_dropout(words, DROPOUT, self.training))[0]
