"""The spaCy component, and that being installed changes nothing for those who do not add it."""

import subprocess
import sys
from importlib.util import find_spec

import pytest
from nltk import Tree

spacy = pytest.importorskip("spacy")
Doc, DocBin = spacy.tokens.Doc, spacy.tokens.DocBin
TEXT = "I ate pizza with cheese. Kim saw the old dogs. We opened a gate."


@pytest.fixture(scope="module")
def nlp(model_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("rerank", config={"model": str(model_path)})
    return nlp


def parses(doc):
    return [
        (sentence._.parse_string, [(span._.labels, span.text) for span in sentence._.constituents])
        for sentence in doc.sents
    ]


@pytest.mark.parametrize("before", [[], ["sentencizer"]])
def test_trees_and_spans(model_path, before):
    nlp = spacy.blank("en")
    for name in before:
        nlp.add_pipe(name)
    nlp.add_pipe("rerank", config={"model": str(model_path)})
    text = "\n I ate  pizza (with cheese).\n\nThe well-fed dogs don't bark.\n"
    doc = Doc(nlp.vocab).from_bytes(nlp(text).to_bytes())

    assert [token.text for token in doc] == [token.text for token in nlp.tokenizer(text)]
    first, second = list(doc.sents)[:2]
    assert first._.tree.leaves() == ["I", "ate", "pizza", "-LRB-", "with", "cheese", "-RRB-", "."]
    assert Tree.fromstring(f"(TOP {second._.parse_string})") == second._.tree
    phrases = [phrase for phrase in second._.tree.subtrees() if phrase.height() > 2][1:]
    spans = [(label, span.text.split()[-1][-1]) for span in second._.constituents for label in span._.labels]
    assert spans == [(phrase.label(), phrase.leaves()[-1][-1]) for phrase in phrases]
    assert (doc[0]._.labels, doc[0]._.parse_string, doc[3]._.parent.text[:3]) == ((), "", "ate")
    assert len(doc.spans["constituents"].attrs["scores"]) == len(doc.spans["constituents"])
    assert [len(nlp(blank).spans["constituents"]) for blank in ("", " \n")] == [0, 0]
    with pytest.raises(ValueError, match="not a constituent"):
        _ = doc[1:3]._.tree


def test_the_attributes_mean_what_they_do_in_benepar(nlp):
    doc = nlp("We ate. Kim saw the gate.")
    sentence = list(doc.sents)[1]
    assert sentence._.parse_string == "(S (NP (NNP Kim)) (VP (VBD saw) (NP (DT the) (NN gate))) (. .))"
    assert (sentence._.labels, sentence._.parent) == (("S",), None)
    texts = ["Kim saw the gate.", "Kim", "saw the gate", "saw", "the gate", "the", "gate", "."]
    assert [span.text for span in sentence._.constituents] == texts
    assert list(sentence._.children) == [doc[3:4], doc[4:7], doc[7:8]]
    assert all(child._.parent == span for span in sentence._.constituents for child in span._.children)
    assert (doc[3]._.labels, doc[3]._.parse_string, doc[3]._.parent) == (("NP",), "(NP (NNP Kim))", sentence)
    assert (doc[5]._.labels, doc[5]._.parse_string, doc[5]._.parent) == ((), "(DT the)", doc[5:7])
    assert doc[5:7]._.tree == Tree.fromstring("(NP (DT the) (NN gate))") and not list(doc[5:6]._.children)
    with pytest.raises(ValueError, match="not a constituent"):
        _ = doc[:]._.labels


def test_tags_and_dependencies_are_filled_unless_something_else_has(annotated_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("rerank", config={"model": str(annotated_path)})
    doc, _ = nlp.pipe(["\n We ate.\n\nKim saw  the gate.", ""])
    assert [sentence.root.text for sentence in doc.sents] == ["ate", "saw"]
    gate = doc[-2]
    assert (gate.tag_, gate.pos_, gate.dep_, gate.head.text, gate.head.dep_) == (
        "NN",
        "NOUN",
        "obj",
        "saw",
        "ROOT",
    )
    tagged = nlp(Doc(nlp.vocab, ["We", "ate"], tags=["A", "B"], heads=[0, 0], deps=["ROOT", "theirs"]))
    assert [(token.tag_, token.dep_) for token in tagged] == [("A", "ROOT"), ("B", "theirs")]


def test_tags_that_a_ruler_gave_to_a_few_tokens_leave_the_rest_to_be_filled(annotated_path, recwarn):
    nlp = spacy.blank("en")
    nlp.add_pipe("attribute_ruler").add([[{"LOWER": "ate"}]], {"TAG": "THEIRS"})
    nlp.add_pipe("rerank", config={"model": str(annotated_path)})
    joined = Doc.from_docs(list(nlp.pipe(["We ate.", "We ate."])))
    assert [token.tag_ for token in joined][1:3] == ["THEIRS", "."]
    assert nlp.get_pipe("rerank")(nlp("We ate."))[1].tag_ == "THEIRS"
    assert not [each for each in recwarn if "rerank" in str(each.message)]


def test_a_parse_stays_with_its_sentence(nlp):
    doc = nlp(TEXT)
    expected = parses(doc)
    cut = [sentence.as_doc(copy_user_data=True) for sentence in doc.sents]
    assert [parses(one)[0] for one in cut] == expected
    assert parses(Doc.from_docs(cut[::-1])) == expected[::-1]
    assert parses(Doc.from_docs([doc, nlp(TEXT)])) == expected * 2
    saved = DocBin(docs=[doc], store_user_data=True).to_bytes()
    assert parses(next(DocBin().from_bytes(saved).get_docs(spacy.blank("en").vocab))) == expected
    doc.spans["constituents"] = sorted(doc.spans["constituents"], key=len)
    assert parses(doc) == expected


def test_a_parse_that_no_longer_fits_is_absent_with_the_true_reason(nlp):
    doc = nlp(TEXT)
    expected = parses(doc)
    for bare in (next(DocBin(docs=[doc]).get_docs(nlp.vocab)), doc[:6].as_doc()):
        with pytest.raises(ValueError, match="without its user data"):
            parses(bare)
    with doc.retokenize() as retokeniser:
        retokeniser.merge(doc[2:4])
    first, second, _ = doc.sents
    with pytest.raises(ValueError, match="tokens have changed"):
        _ = first._.tree
    assert [(span._.labels, span.text) for span in second._.constituents] == expected[1][1]
    with pytest.raises(ValueError, match="was not parsed, or its boundaries have changed"):
        parses(Doc.from_docs([nlp(TEXT), nlp.make_doc("Go")]))
    assert "pizza_with" in parses(nlp(doc))[0][0]


def run_program(folder, body, *arguments):
    (folder / "program.py").write_text(f"import sys, spacy\nif __name__ == '__main__':{body}")
    return subprocess.check_output([sys.executable, folder / "program.py", *arguments], text=True)


def test_spawned_processes_work_with_and_without_the_component(tmp_path, model_path):
    body = """
    import multiprocessing
    multiprocessing.set_start_method("spawn")
    nlp = spacy.blank("en")
    print(spacy.tokens.underscore.Underscore.get_state(), "numba" in sys.modules)
    nlp.add_pipe("rerank", config={"model": sys.argv[1]})
    print(*(doc[:]._.tree.leaves()[0] for doc in nlp.pipe(["I ate.", "We ate."], n_process=2, batch_size=1)))
"""
    assert run_program(tmp_path, body, model_path) == "({}, {}, {}) False\nI We\n"


@pytest.mark.skipif(not find_spec("benepar"), reason="needs the benepar package")
def test_benepar_imports_and_keeps_its_own_documents(tmp_path, model_path):
    body = """
    nlp = spacy.blank("en")
    import benepar
    other = spacy.blank("en")
    print(spacy.tokens.Span.get_extension("parse_string")[2].__module__.split(".")[0])
    nlp.add_pipe("rerank", config={"model": sys.argv[1]})
    print(nlp("I ate.")[:]._.parse_string[:2])
    try:
        other("I ate.")[:]._.parse_string
    except Exception as error:
        print("BeneparComponent" in str(error))
"""
    assert run_program(tmp_path, body, model_path).split() == ["benepar", "(S", "True"]


def test_run_on_prose_is_cut_by_spacys_count_of_tokens_and_a_flat_tree_is_reported(nlp, monkeypatch):
    monkeypatch.setattr(nlp.get_pipe("rerank").parser.tokeniser, "longest", 30)
    lengths = [len(sentence) for sentence in nlp("the well-fed dogs ate and " * 6).sents]
    assert len(lengths) == 2 and max(lengths) <= 30
    with pytest.warns(UserWarning, match="501 tokens.* flat fallback tree"):
        nlp(Doc(nlp.vocab, ["dogs"] * 501, sent_starts=[True] + [False] * 500))
