"""Trains what is added to the winner, once the parser is finished."""

from collections.abc import Sequence
from dataclasses import replace

from rerank.annotation.dependencies import DependencyModel
from rerank.annotation.functions import FunctionTagger
from rerank.base.errors import InputError
from rerank.parser import Parser
from rerank.text.sentence import Sentence
from rerank.trees.dependencies import GoldDependencies
from rerank.trees.flat import FlatTree


def with_function_tags(parser: Parser, trees: Sequence[FlatTree], seed: int = 0) -> Parser:
    """Unchanged if the trees have none."""
    if not (tagger := FunctionTagger.train(trees, seed)):
        return parser
    card = parser.card | {"function tags": sorted({tag for tags in tagger.sets for tag in tags})}
    return replace(parser, annotator=replace(parser.annotator, function_tagger=tagger), card=card)


def with_dependencies(
    parser: Parser, gold: Sequence[GoldDependencies], jobs: int | None, seed: int = 0
) -> Parser:
    results = parser.parse_many((Sentence.of(each.words) for each in gold), jobs, n=1)
    pairs = [
        (result.candidates[0], each)
        for result, each in zip(results, gold, strict=True)
        if result.candidates and result.status == "ok"
    ]
    if not pairs:
        raise InputError("no sentence of the dependency treebank could be parsed")
    model = DependencyModel.train([tree for tree, _ in pairs], [each for _, each in pairs], seed)
    card = parser.card | {"sentences with dependencies": len(pairs)}
    return replace(parser, annotator=replace(parser.annotator, dependency_model=model), card=card)
