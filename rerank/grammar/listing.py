"""A grammar's rules as text."""

from rerank.grammar.backbone import Backbone
from rerank.grammar.substates import Grammar


def rule_lines(backbone: Backbone, plain: Grammar) -> list[str]:
    """By parent, the likeliest first. A unary chain has an arrow for each link."""
    rules = []
    for rule, probability in zip(plain.row_rules.tolist(), plain.weights[:, 0].tolist(), strict=True):
        if rule < len(backbone.binary):
            parent, *children = (backbone.names[symbol] for symbol in backbone.binary[rule])
            rules.append((parent, -probability, " ".join(children)))
        else:
            parent, *children = (
                backbone.names[symbol] for symbol in backbone.chains[rule - len(backbone.binary)]
            )
            rules.append((parent, -probability, " -> ".join(children)))
    return [f"{-negated:.6f}  {parent} -> {children}" for parent, negated, children in sorted(rules)]
