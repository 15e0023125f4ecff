import pytest
from nltk import Tree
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


@pytest.mark.parametrize("before", [[], ["sentencizer"]])
def test_spacy_component(model_path, before):
    spacy = pytest.importorskip("spacy")
    nlp = spacy.blank("en")
    for name in before:
        nlp.add_pipe(name)
    nlp.add_pipe("rerank", config={"model": str(model_path)})
    text = "\n I ate  pizza (with cheese).\n\nThe well-fed dogs don't bark.\n"
    doc = spacy.tokens.Doc(nlp.vocab).from_bytes(nlp(text).to_bytes())

    assert [token.text for token in doc] == [token.text for token in nlp.tokenizer(text)]
    first, second = list(doc.sents)[:2]
    assert first._.tree.leaves() == ["I", "ate", "pizza", "-LRB-", "with", "cheese", "-RRB-", "."]
    assert Tree.fromstring(second._.parse_string) == second._.tree
    phrases = [phrase for phrase in second._.tree.subtrees() if phrase.height() > 2][1:]
    spans = [(span.label_, [token.text for token in span]) for span in second._.constituents]
    assert spans == [(phrase.label(), phrase.leaves()) for phrase in phrases]
    assert len(doc.spans["constituents"].attrs["scores"]) == len(doc.spans["constituents"])
    assert [len(nlp(blank).spans["constituents"]) for blank in ("", " \n")] == [0, 0]
    with pytest.raises(ValueError, match="not a sentence"):
        _ = doc[1:3]._.tree
