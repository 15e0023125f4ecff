"""What the span network is trained to do."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rerank.neural.chart import span_marginals
from rerank.neural.training.course import Course, Round
from rerank.neural.training.fitting import mixed_precision
from rerank.neural.training.modules import SpanModule

ARC_WEIGHT = 0.5


def tree_loss(potential: Tensor, spans: Tensor, weights: Tensor, lengths: np.ndarray) -> Tensor:
    """A stand-in that has the gradient of minus the log probability of the wanted bracketings.

    That gradient is each span's marginal less its weight (the TreeCRF of Zhang, Zhou and Li 2020), so
    parsing's own kernel supplies it.
    """
    marginals = span_marginals(potential.detach().cpu().contiguous().numpy(), lengths.astype(np.int32))
    gradient = torch.from_numpy(marginals).to(potential.device)
    gradient.index_put_(tuple(spans.unbind(dim=1)), -weights, accumulate=True)
    return (gradient * potential).sum()


def span_loss(module: SpanModule, course: Course, place: tuple[Round, int], device: torch.device) -> Tensor:
    batch = course.batch(place)
    lengths, spans, span_weights, words, word_weights, *inputs = (
        torch.from_numpy(array).to(device) for array in (*batch[1:], *batch.inputs)
    )
    with mixed_precision():
        potential, chain_logits, tag_logits, arcs = module(inputs, spans[:, :3])
    sentence, position, tag, governor = words.unbind(dim=1)
    loss = (
        tree_loss(potential, spans[:, :3], span_weights, batch.lengths)
        + _cross_entropy(chain_logits, spans[:, 3], span_weights)
        + _cross_entropy(tag_logits[position, sentence], tag, word_weights)
    )
    if arcs is None:
        return loss
    is_padding = torch.arange(arcs.shape[-1], device=device) >= lengths[sentence, None]
    arc_logits = arcs[sentence, position].masked_fill(is_padding, -torch.inf)
    return loss + ARC_WEIGHT * _cross_entropy(arc_logits, governor, word_weights)


def _cross_entropy(logits: Tensor, wanted: Tensor, weights: Tensor) -> Tensor:
    return functional.cross_entropy(logits.float(), wanted, reduction="none") @ weights
