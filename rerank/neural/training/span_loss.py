"""What the span network is trained to do."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rerank.neural.chart import span_marginals
from rerank.neural.training.batches import Examples
from rerank.neural.training.fitting import mixed_precision
from rerank.neural.training.modules import SpanModule


def tree_loss(potential: Tensor, spans: Tensor, lengths: np.ndarray) -> Tensor:
    """A stand-in that has the gradient of minus the log probability of the gold bracketings.

    That gradient is each span's marginal less one for a gold span (the TreeCRF of Zhang, Zhou and Li 2020),
    so parsing's own kernel supplies it.
    """
    marginals = span_marginals(potential.detach().cpu().contiguous().numpy(), lengths.astype(np.int32))
    gradient = torch.from_numpy(marginals).to(potential.device)
    gradient[spans.unbind(dim=1)] -= 1
    return (gradient * potential).sum()


def span_loss(module: SpanModule, examples: Examples, sentences: np.ndarray, device: torch.device) -> Tensor:
    batch = examples.batch(sentences)
    spans, chains, tags, *inputs = (
        torch.from_numpy(array).to(device) for array in (batch.spans, batch.chains, batch.tags, *batch.inputs)
    )
    with mixed_precision():
        potential, chain_logits, tag_logits = module(inputs, spans)
    return (
        tree_loss(potential, spans, batch.lengths)
        + functional.cross_entropy(chain_logits.float(), chains, reduction="sum")
        + functional.cross_entropy(tag_logits.float().flatten(0, 1), tags.flatten(), reduction="sum")
    )
