"""The spaCy component that `nlp.add_pipe("rerank")` finds.

spaCy imports this module whenever it builds a pipeline, so the parser is imported only when it is added.
A `Doc` holds nothing of ours but strings and spans, and so can be saved or sent between processes.
"""

from typing import TYPE_CHECKING

from spacy.language import Language
from spacy.tokens import Doc, Span

import rerank
from rerank.text.sentence import Sentence

if TYPE_CHECKING:
    from nltk import Tree

SPANS_KEY = "constituents"


@Language.factory("rerank", default_config={"model": "english"}, assigns=["doc.spans"])
def make_component(nlp: Language, name: str, model: str) -> "Component":
    return Component(model)


class Component:
    def __init__(self, model: str) -> None:
        self.parser = rerank.load(model)

    def __call__(self, doc: Doc) -> Doc:
        if not doc.has_annotation("SENT_START"):
            self._mark_sentences(doc)
        spans: list[Span] = []
        confidences = []
        for sentence in doc.sents:
            tokens = [token for token in sentence if not token.is_space]
            offsets = [(token.idx, token.idx + len(token)) for token in tokens]
            result = self.parser.parse(Sentence([token.text for token in tokens], offsets))
            first = len(spans)
            for phrase in result.constituents():
                spans.append(Span(doc, tokens[phrase.start].i, tokens[phrase.end - 1].i + 1, phrase.label))
                confidences.append(phrase.confidence)
            doc.user_data[_key(sentence)] = (str(result), first, len(spans))
        doc.spans[SPANS_KEY] = spans
        doc.spans[SPANS_KEY].attrs["scores"] = confidences
        return doc

    def _mark_sentences(self, doc: Doc) -> None:
        starts = {sentence.offsets[0][0] for sentence in self.parser.tokeniser.sentences(doc.text)}
        starts.discard(min(starts, default=0))  # leading space belongs to the first sentence
        for token in doc:
            token.is_sent_start = token.i == 0 or token.idx in starts


def _key(sentence: Span) -> str:
    return f"rerank:{sentence.start}:{sentence.end}"


def _stored(sentence: Span) -> tuple[str, int, int]:
    """The sentence's tree, and the range of its phrases among the document's."""
    stored = sentence.doc.user_data.get(_key(sentence))
    if stored is None:
        raise ValueError("this span is not a sentence that the rerank component has parsed; use doc.sents")
    return stored


def _tree(sentence: Span) -> "Tree | None":
    from nltk import Tree

    text = _stored(sentence)[0]
    return Tree.fromstring(text) if text else None


def _constituents(sentence: Span) -> list[Span]:
    _, first, end = _stored(sentence)
    return [sentence.doc.spans[SPANS_KEY][index] for index in range(first, end)]


Span.set_extension("parse_string", getter=lambda sentence: _stored(sentence)[0], force=True)
Span.set_extension("tree", getter=_tree, force=True)
Span.set_extension("constituents", getter=_constituents, force=True)
