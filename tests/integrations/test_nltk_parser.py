from nltk.parse.api import ParserI

from rerank.integrations.nltk_parser import RerankParser

TOKENS = ["I", "ate", "pizza", "with", "cheese", "."]


def test_nltk_parser(parser, model_path):
    face = RerankParser(model_path, n=3)
    assert isinstance(face, ParserI)
    assert face.parse_all(TOKENS) == [parse.tree for parse in parser.parse(TOKENS).parses[:3]]
    assert [next(trees).leaves() for trees in face.parse_sents([TOKENS, ["café"]])] == [TOKENS, ["café"]]
    assert face.parse_one([]) is None


def test_nltk_parser_obeys_tags(parser):
    pairs = [(word, "NNS" if word == "pizza" else None) for word in TOKENS]
    assert {tree.pos()[2] for tree in RerankParser(parser).tagged_parse(pairs)} == {("pizza", "NNS")}
