"""The feature families, grouped by what they may look at.

A group's key function gives 0 where its families do not fire. Elsewhere it hashes everything that they read,
so that they run once for each distinct key in a list, however many candidates share it.
"""

from collections.abc import Iterable

from rerank.base.errors import InputError
from rerank.features.templates import coordination, governors, rules, spans, words

GROUPS = {
    spans.span_key: (spans.word_edges, spans.shape_edges, spans.paired_brackets),
    spans.tagged_span_key: (spans.edges, spans.heavy),
    rules.rule_key: (rules.rules, rules.rule_ancestors, rules.ngrams, rules.right_branch),
    rules.headed_rule_key: (rules.lexical_rules, rules.lexical_ngrams, rules.sisters),
    words.word_key: (words.word_ancestors, words.word_projections, words.word_shapes),
    words.spine_key: (words.head_trees,),
    words.junction_key: (words.bigram_trees,),
    words.trigram_key: (words.trigram_trees,),
    words.compound_key: (words.noun_compounds,),
    governors.syntactic_key: (governors.syntactic_heads,),
    governors.semantic_key: (governors.head_pairs, governors.attachments),
    governors.object_key: (governors.prepositions,),
    coordination.conjunct_key: (
        coordination.conjunct_lengths,
        coordination.conjunct_parallelism,
        coordination.conjunct_words,
        coordination.conjunct_echoes,
    ),
}
TEMPLATES = tuple(template for group in GROUPS.values() for template in group)
FAMILIES = tuple(template.__name__ for template in TEMPLATES)


def checked_families(names: Iterable[str]) -> tuple[str, ...]:
    chosen = set(names)
    if unknown := sorted(chosen - set(FAMILIES)):
        raise InputError(f"no feature family is called {unknown[0]!r}; choose from {', '.join(FAMILIES)}")
    return tuple(name for name in FAMILIES if name in chosen)
