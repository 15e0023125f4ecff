"""Head rules for labels that we have none for: learned from the trees, or read from the user's table."""

import logging
import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from rerank.base.errors import InputError
from rerank.base.files import PathLike, display_name, open_text
from rerank.trees.brackets import NOT_UTF8
from rerank.trees.flat import FlatTree
from rerank.trees.scheme import Rules, Scheme

Family = tuple[
    str, tuple[tuple[str, float], ...]
]  # a parent; its children, each with its odds of being the head
MOST_TIERS = 5000  # of one rule
LONGEST_TABLE = 1_000_000  # characters
_ROUNDS = 8
_log = logging.getLogger(__name__)
_MARKED_AS_HEAD = re.compile(r"(^|[-=])(H|HD|hd)([-=]|$)|^H\+")
_SIDES = {"first": "first", "last": "last", "left": "first", "right": "last"}


def families_of(trees: Sequence[FlatTree]) -> Counter[Family]:
    families = Counter[Family]()
    for tree in trees:
        children = defaultdict(list)
        nodes = tree.nodes.tolist()
        for (label, _, _, parent), functions in zip(nodes[1:], tree.node_functions[1:], strict=True):
            is_marked = _MARKED_AS_HEAD.search("-".join((tree.names[label], *functions)))
            children[parent].append((tree.names[label], 100 if is_marked else 0.2 if functions else 1))
        families.update((tree.names[nodes[parent][0]], tuple(own)) for parent, own in children.items())
    return families


def learned_rules(
    families: Counter[Family], punctuation: Collection[str], conjunctions: Collection[str]
) -> Rules:
    """A phrase has one head and any number of other children, so its heads are what it cannot do without.

    EM finds them. It starts from the children that belong most to this parent, and trusts a treebank's marks.
    """
    by_parent, everywhere = defaultdict(list), Counter[str]()
    for (parent, children), count in families.items():
        if content := [
            child for child in children if child[0] not in punctuation and child[0] not in conjunctions
        ]:
            by_parent[parent].append((content, count))
            everywhere.update(dict.fromkeys((label for label, _ in content), count))
    rules = {parent: _rule(own, everywhere) for parent, own in sorted(by_parent.items())}
    return tuple((parent, rule, rule) for parent, rule in rules.items())


def _rule(families: list[tuple[list[tuple[str, float]], int]], everywhere: Counter[str]) -> str:
    seen = Counter[str]()
    for children, count in families:
        for label, _ in children:
            seen[label] += count
    odds = {label: math.sqrt(count / everywhere[label]) for label, count in seen.items()}
    for _ in range(_ROUNDS):
        heads, leaning = dict.fromkeys(seen, 0.0), 0.0
        for children, count in families:
            weights = [odds[label] * prior for label, prior in children]
            for place, ((label, _), weight) in enumerate(zip(children, weights, strict=True)):
                heads[label] += (share := count * weight / sum(weights))
                leaning += share * (2 * place - len(children) + 1)
        odds = {label: (heads[label] + 0.1) / (seen[label] - heads[label] + 1) for label in seen}
    side = "last" if leaning > 0 else "first"
    return " > ".join(
        f"{side} {label}" for label in sorted(odds, key=lambda label: (-odds[label], label))[:MOST_TIERS]
    )


def with_head_table(scheme: Scheme, path: PathLike, labels: Collection[str]) -> Scheme:
    """The table's rules take the place of the scheme's, for the parents that it names."""
    name, tiers = display_name(path), defaultdict[str, list[str]](list)
    with open_text(path) as stream:
        text = stream.read(LONGEST_TABLE + 1)
    if len(text) > LONGEST_TABLE:
        raise InputError(f"{name}: a table of heads may have {LONGEST_TABLE:,} characters")
    spellings, unknown = {label.lower(): label for label in labels}, dict[str, None]()
    for number, line in enumerate(text.split("\n"), 1):
        if re.search("[\udc80-\udcff\0]", line):
            raise InputError(f"{name}:{number}: {NOT_UTF8}")
        if line.strip() and not line.lstrip().startswith("#"):
            parent, side, *children = *line.split(), *[""] * (len(line.split()) < 2)
            if (side := side.lower()) not in _SIDES:
                raise InputError(
                    f"{name}:{number}: expected a label, then left, right, first or last, then children"
                )
            for label in (each for each in (parent, *children) if each not in labels):
                if meant := spellings.get(label.rstrip(",;").lower()):
                    raise InputError(
                        f"{name}:{number}: the treebank has no label {label!r}, but has {meant!r}"
                    )
                unknown[label] = None
            any_child = sorted(set(labels) - scheme.punctuation)
            groups = (
                [[child] for child in children]
                if side in ("left", "right") and children
                else [children or any_child]
            )
            tiers[parent] += [" ".join([_SIDES[side], *group]) for group in groups]
    if not set(tiers) & set(labels):
        raise InputError(f"{name}: it has no rule for any label of the treebank")
    if unknown:
        _log.warning("%s: the treebank has none of these labels: %s", name, " ".join(list(unknown)[:20]))
    given = [(parent, rule := " > ".join(own[:MOST_TIERS]), rule) for parent, own in tiers.items()]
    return replace(scheme, head_rules=(*(rule for rule in scheme.head_rules if rule[0] not in tiers), *given))
