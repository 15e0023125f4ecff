import pickle

import pandas
import pytest

import rerank


def test_phrases_lead_to_each_other(parser):
    result = parser.parse(" I  ate pizza (cheese)")
    assert result.tags == [tag for _, tag in result.tree.pos()]

    def walk(phrase):
        assert phrase.tree.label() == phrase.label and all(
            child.parent is phrase for child in phrase.children
        )
        return [phrase, *(below for child in phrase.children for below in walk(child))]

    root, *others = walk(result.root)
    assert root.parent is None and root.text == "I  ate pizza (cheese)"
    assert [phrase.tree for phrase in (root, *others)] == list(result.tree.subtrees())
    assert [phrase for phrase in others if not phrase.is_word] == result.constituents()
    (hit,) = result.search("NP < PRN")
    assert (hit.text, hit.offsets, hit.tokens[0], hit.head, hit.parent.label) == (
        "pizza (cheese)",
        (8, 22),
        "pizza",
        2,
        "VP",
    )
    assert (
        isinstance(hit, rerank.Phrase) and pickle.loads(pickle.dumps(hit)).parent.text == "ate pizza (cheese)"
    )


def test_a_phrase_is_still_a_named_tuple(parser):
    phrases = parser.parse(["I", "ate"]).constituents()
    assert phrases[1][:4] == ("NP", 0, 1, (0, 1)) and phrases[2].text == "ate"
    assert list(pandas.DataFrame(phrases)) == ["label", "start", "end", "offsets", "confidence"]


def test_an_empty_sentence_has_nothing(parser):
    result = parser.parse("")
    assert (result.root, result.tags, result.dependencies, result.search("NP")) == (None, [], [], [])


def test_phrases_of_different_sentences_differ(parser):
    dogs, cats, again = (parser.parse(f"{word} ate.").root for word in ("dogs", "cats", "dogs"))
    assert tuple(dogs)[:4] == tuple(cats)[:4] and dogs == again == tuple(dogs)
    assert dogs != cats and len({dogs, cats, again}) == 2


def test_a_pattern_that_names_another_root_gets_a_warning(parser):
    with pytest.warns(match="--root ROOT"):
        assert not parser.parse("dogs ate.").search("ROOT < S")
