"""Trees rewritten as everyday English."""

import pytest
from nltk import Tree

from rerank.formats.lists import read_lists
from rerank.grammars.everyday import Clause, Rewriter, as_chat, statement
from rerank.grammars.held_out import HeldOut
from rerank.grammars.label import everyday_pieces
from rerank.grammars.verb_forms import VerbForms, third_person
from rerank.trees.interop import as_flat

MENDED = "(S (NP (DT The) (NN tailor)) (VP (VBD mended) (NP (DT a) (NN sleeve))))"
LATE = "(S (NP (NNP Ida)) (VP (VBZ is) (RB n't) (ADJP (JJ late))))"


@pytest.fixture
def verbs(tmp_path):
    (tmp_path / "index.verb").write_text(
        "  1 a licence\nmend v\nsee v\nsaw v\ncarry v\nfix v\nbake v\nput v\n"
    )
    (tmp_path / "verb.exc").write_text("saw see\n")
    return VerbForms(tmp_path)


def clause(text):
    return Clause(*Tree.fromstring(text))


def words(tree):
    return " ".join(tree.leaves())


def sentences(verbs, text):
    return {" ".join(tree.words) for tree in Rewriter(verbs, 0)([as_flat(f"(TOP {text})")] * 300)}


def test_verb_forms(verbs):
    past = {"saw": "see", "Carried": "carry", "baked": "bake", "put": "put", "blorped": None}
    assert {word: verbs.plain(word, "VBD") for word in past} == past
    assert verbs.plain("saw", "VBP") == "saw" and verbs.plain("fixes", "VBZ") == "fix"
    plain = "carry play fix go woo have"
    assert " ".join(map(third_person, plain.split())) == "carries plays fixes goes woos has"


def test_each_form_of_a_clause(verbs):
    rewriter, mended = Rewriter(verbs, 0), clause(MENDED)
    assert rewriter.question(mended) == Tree.fromstring(
        "(SQ (VBD Did) (NP (DT the) (NN tailor)) (VP (VB mend) (NP (DT a) (NN sleeve))) (. ?))"
    )
    assert rewriter.question(clause(LATE)) == Tree.fromstring(
        "(SQ (VBZ Is) (RB n't) (NP (NNP Ida)) (ADJP (JJ late)) (. ?))"
    )
    assert rewriter.headline(mended).pos() == [("Tailor", "NN"), ("mends", "VBZ"), ("sleeve", "NN")]
    assert {words(rewriter.order(mended)) for _ in range(20)} == {"Mend a sleeve .", "Mend sleeve ."}
    assert words(as_chat(statement(clause(LATE)))) == "ida is nt late"
    assert rewriter.headline(clause(LATE)) is rewriter.order(clause(LATE)) is None
    assert mended == clause(MENDED)


def test_a_clause_inside_a_long_sentence_becomes_a_sentence_unless_it_lacks_a_phrase(verbs):
    padding = "(ADVP (RB again))" * 12
    found = sentences(verbs, f"(S (NP (PRP We)) (VP (VBD heard) {padding} (SBAR (IN that) {MENDED})))")
    assert {"The tailor mended a sleeve .", "`` Did the tailor mend a sleeve ? '' "} <= {
        each[: each.find("''") + 3] if "''" in each else each for each in found
    }
    relative = "(SBAR (WHNP (WDT which)) (S (NP (PRP he)) (VP (VBD mended))))"
    assert not sentences(verbs, f"(NP (NP (NN sleeve)) {relative} {padding})")


def test_no_held_out_sentence_is_made(verbs, tmp_path):
    treebank, held_out = [as_flat(f"(TOP {MENDED})")] * 100, HeldOut([["mend", "a", "sleeve"]])
    (path,) = everyday_pieces(treebank, [], verbs, held_out, tmp_path / "everyday")
    found = {" ".join(record.sentence.tokens) for record in read_lists(path)}
    assert "Mend sleeve ." in found and "Mend a sleeve ." not in found
