"""What the candidates of one list agree on: bracket confidences, and fusion into one tree.

Fusion follows Choe, McClosky and Charniak (2015), "Syntactic Parse Fusion". A bracket with more than half
of the votes cannot cross another such bracket, since some candidate holds both, so no chart is needed.
"""

from functools import lru_cache
from itertools import pairwise

import numpy as np

from rerank.base.hash_table import hash_table, mixed, number_of
from rerank.base.kernels import in_place
from rerank.trees.batch import Lists
from rerank.trees.flat import END, LABEL, START, with_parents

# A *tally* has a row for each node of a list's first tree, and then for each other bracket that fusion might
# choose. The height is the mean number of nodes below a bracket in its unary chain, and -1 for a tag.
TALLY = np.dtype([("label", "i4"), ("height", "f4"), ("start", "i4"), ("end", "i4"), ("votes", "f8")])
_MAJORITY = 0.5 + 1e-9


def tallies(lists: Lists, order: np.ndarray, probabilities: np.ndarray) -> list[np.ndarray]:
    """The tally of each list. `order` has each list's candidates, best first, as `probabilities` has."""
    first_row = lists.bounds[lists.first_candidate]
    most = int((first_row[1:] - first_row[:-1]).max())
    rows, bounds = np.empty(len(lists.nodes), TALLY), np.zeros_like(first_row)
    trees = lists.nodes, lists.bounds, lists.first_candidate, _same_labels(lists.names)
    _count_votes(*trees, order, probabilities, hash_table(most), rows, bounds)
    return [rows[first:last].copy() for first, last in pairwise(bounds.tolist())]


@lru_cache(maxsize=256)
def _same_labels(names: tuple[str, ...]) -> np.ndarray:
    return np.array([names.index(name) for name in names])


@in_place
def _count_votes(
    nodes: np.ndarray,
    bounds: np.ndarray,
    first_candidate: np.ndarray,
    labels: np.ndarray,
    order: np.ndarray,
    probabilities: np.ndarray,
    table: np.ndarray,
    rows: np.ndarray,
    first_row: np.ndarray,
) -> None:
    """In a chain NP -> NP, the second NP is another bracket than the first. A tag is never a phrase."""
    count = 0
    for each in range(len(first_row) - 1):
        first, best, kept = count, first_candidate[each], np.int64(first_row[each])
        for rank in range(best, first_candidate[each + 1]):
            top, last = np.int64(bounds[order[rank]]), bounds[order[rank] + 1]
            while top < last:
                start, end, bottom = nodes[top, START], nodes[top, END], top
                while (
                    bottom + 1 < last and nodes[bottom + 1, START] == start and nodes[bottom + 1, END] == end
                ):
                    bottom += 1
                for node in range(top, bottom + 1):
                    label, height = labels[nodes[node, LABEL]], bottom - node
                    copy = -1 if node == bottom and end == start + 1 else 0
                    for above in range(top, node * (copy + 1)):
                        copy += labels[nodes[above, LABEL]] == label
                    number = number_of(
                        table, mixed(mixed(label << 32, start), (end << 32) + copy), first, count
                    )
                    row = rows[kept + number - first]
                    if number == count:
                        row.label, row.start, row.end, row.votes, row.height = label, start, end, 0, 0
                        count += 1
                    row.votes += probabilities[rank]
                    row.height = -1 if copy < 0 else row.height + height * probabilities[rank]
                top = bottom + 1
        # A tag that beats the first tree's has more votes than that tree.
        size, least = bounds[order[best] + 1] - bounds[order[best]], min(probabilities[best], 0.5)
        for number in range(count - first):
            row = rows[first_row[each] + number]
            if number < size or row.votes >= least:
                row.height = -1 if row.height < 0 else row.height / row.votes
                row.votes = min(row.votes, 1.0)
                rows[kept] = row
                kept += 1
        first_row[each + 1] = kept


def fuse(tally: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nodes of the brackets with a majority, over each word's most voted tag; and their votes."""
    is_tag = tally["height"] < 0
    tags = np.flatnonzero(is_tag)
    tags = tags[np.lexsort((-tally["votes"][tags], tally["start"][tags]))]
    tags = tags[np.unique(tally["start"][tags], return_index=True)[1]]
    phrases = np.flatnonzero(~is_tag & (tally["votes"] > _MAJORITY))
    below_root = tally[np.r_[phrases[phrases > 0], tags]]
    # Brackets over the same words are stacked by their height.
    order = np.lexsort((-below_root["height"], -below_root["end"], below_root["start"]))
    fused = np.concatenate([tally[:1], below_root[order]])
    return with_parents(fused[["label", "start", "end"]].tolist()), fused["votes"]
