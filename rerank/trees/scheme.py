"""A treebank's conventions: what its labels mean, and how it spells. A model keeps those of its treebank."""

from dataclasses import dataclass, fields
from typing import Any

Rules = tuple[tuple[str, str, str], ...]  # a parent's label, its syntactic head rule and its semantic one


def _set(labels: str) -> frozenset[str]:
    return frozenset(labels.split())


@dataclass(frozen=True)
class Scheme:
    """A head rule is tiers, parted by " > ". Each takes the "first" or "last" child that it lists."""

    punctuation: frozenset[str]  # tags
    unscored: frozenset[str]  # the punctuation that takes no part in brackets
    conjunctions: frozenset[str]
    function_words: frozenset[str]  # the labels of closed classes
    clauses: frozenset[str]  # what lies under one of these counts as embedded
    head_rules: Rules
    respellings: tuple[tuple[str, str], ...] | None  # marks that it lacks, with its own; None for English

    def state(self) -> dict[str, Any] | None:
        if self == PENN:
            return None
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {
            name: sorted(value) if isinstance(value, frozenset) else value for name, value in values.items()
        }

    @classmethod
    def from_state(cls, state: dict[str, Any] | None) -> "Scheme":
        if state is None:
            return PENN
        *sets, rules, respellings = (state[field.name] for field in fields(cls))
        punctuation, unscored, conjunctions, function_words, clauses = (
            frozenset(map(str, each)) for each in sets
        )
        rules = tuple((str(parent), str(syntactic), str(semantic)) for parent, syntactic, semantic in rules)
        pairs = None if respellings is None else tuple((str(mark), str(own)) for mark, own in respellings)
        return cls(punctuation, unscored, conjunctions, function_words, clauses, rules, pairs)

    def __hash__(self) -> int:
        return hash(self.punctuation)  # a set remembers its hash, and the rules may be long

    def __reduce__(self) -> Any:
        return "PENN" if self is PENN else (Scheme, tuple(vars(self).values()))


_VERBS = "VB VBD VBG VBN VBP VBZ"
_PREDICATES = "first ADJP JJ S SINV SQ SBARQ"
_MODIFIER = "last $ CD JJ JJR JJS RB RBR RBS WRB VBN VBG > last ADJP ADVP"

# After Charniak and Johnson (2005). Parents: (syntactic rule, semantic rule).
_PENN_RULES = {
    "S SINV SQ VP RRC": (
        f"first AUX AUXG MD TO > first {_VERBS} > first VP > {_PREDICATES}",
        f"first VP > first {_VERBS} > {_PREDICATES} > first AUX AUXG MD TO",
    ),
    "SBAR SBARQ": (
        "first IN WHNP WHADVP WHPP WHADJP > first S SQ SINV SBAR SBARQ",
        "first S SQ SINV SBAR SBARQ",
    ),
    "NP NML NX NAC QP WHNP FRAG LST PRN": (
        "first POS > first DT WDT WP$ WP PRP EX > last NN NNS NNP NNPS > last $ NML NX"
        " > first NP WHNP > last QP CD JJ JJR JJS ADJP > first IN PDT RB PP",
        "last EX NN NNS NNP NNPS PRP WP > last $ NML NX > first NP WHNP"
        " > last QP CD JJ JJR JJS ADJP > last DT IN PDT POS RB WDT WP$",
    ),
    "PP WHPP PRT": ("first IN RP TO VBG VBN > first PP",) * 2,
    "ADJP WHADJP": ("last JJ JJR JJS VBN VBG > first ADJP > " + _MODIFIER,) * 2,
    "ADVP WHADVP": ("last RB RBR RBS WRB > first ADVP > " + _MODIFIER,) * 2,
    "UCP": ("first NP NML NN NNS ADJP JJ ADVP RB PP VP S SBAR",) * 2,
    "CONJP": ("last CC",) * 2,
    "INTJ": ("last INTJ UH",) * 2,
}
PENN = Scheme(
    punctuation=_set("`` '' , . : # -LRB- -RRB- HYPH NFP"),
    unscored=_set(", : `` '' ."),  # as in Collins's settings for evalb
    conjunctions=_set("CC CONJP"),
    function_words=_set("CC DT EX IN MD POS PRP PRP$ PRT RP TO WDT WP WP$ WRB"),
    clauses=_set("NP S SBAR"),
    head_rules=tuple(
        (parent, *rules) for parents, rules in _PENN_RULES.items() for parent in parents.split()
    ),
    respellings=None,
)
PENN_TAGS = _set(
    "CC CD DT EX FW IN JJ JJR JJS LS MD NN NNP NNPS NNS PDT POS PRP PRP$ RB RBR RBS RP SYM TO UH "
    "VB VBD VBG VBN VBP VBZ WDT WP WP$ WRB $ , . : `` '' -LRB- -RRB-"
)
LATER_PENN_TAGS = _set("# ADD AFX AUX AUXG GW HYPH NFP XX -LSB- -RSB- -LCB- -RCB-")
