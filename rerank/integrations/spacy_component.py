"""The spaCy component that `nlp.add_pipe("rerank")` finds.

spaCy imports this module whenever it builds any pipeline, so it does nothing until the component is added.
"""

import warnings
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import minibatch

from rerank.formats.model_names import DEFAULT_MODEL

if TYPE_CHECKING:
    from rerank.result import Result
    from rerank.text.sentence import Sentence

SPANS_KEY = "constituents"


@Language.factory("rerank", default_config={"model": DEFAULT_MODEL}, assigns=["doc.spans"])
def make_component(nlp: Language, name: str, model: str) -> "Component":
    assigned = {attribute for other in nlp.pipe_names for attribute in nlp.get_pipe_meta(other).assigns}
    return Component(model, "token.tag" not in assigned, "token.dep" not in assigned)


class Component:
    def __init__(self, model: str, may_tag: bool, may_attach: bool) -> None:
        from rerank.integrations.spacy_attributes import add_attributes
        from rerank.parser import load

        self.parser, self._may_tag, self._may_attach = load(model), may_tag, may_attach
        add_attributes()

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 128) -> Iterator[Doc]:
        """The sentences of so many documents are parsed together."""
        from rerank.integrations.spacy_attributes import add_attributes

        add_attributes()  # this may be another process than the one that made the component
        for some in minibatch(docs, batch_size):
            sentences = [sentence for doc in some for sentence in self._sentences(doc)]
            results = self.parser.parse_many(sentences, jobs=1, n=1)
            for doc in some:
                self._annotate(doc, results)
                yield doc

    def _sentences(self, doc: Doc) -> Iterator["Sentence"]:
        from rerank.integrations.spacy_attributes import words_of
        from rerank.text.sentence import Sentence

        if not doc.has_annotation("SENT_START"):
            self._mark_sentences(doc)
        for tokens in map(words_of, doc.sents):
            yield Sentence(
                [token.text for token in tokens], [(token.idx, token.idx + len(token)) for token in tokens]
            )

    def _annotate(self, doc: Doc, results: Iterator["Result"]) -> None:
        from rerank.integrations.spacy_attributes import forget_parses, keep_parse, words_of
        from rerank.integrations.spacy_tokens import fill_tokens

        forget_parses(doc)
        parsed = [(sentence, next(results)) for sentence in doc.sents]
        spans: list[Span] = []
        confidences = []
        for sentence, result in parsed:
            tokens, phrases = words_of(sentence), result.constituents()
            if result.status == "fallback":
                place = f"the sentence at token {sentence.start}"
                warnings.warn(
                    f"rerank gave {place} ({len(tokens)} tokens) a flat fallback tree", stacklevel=1
                )
            if result.candidates:
                keep_parse(sentence, result.candidates[0])
            spans += [
                Span(doc, tokens[start].i, tokens[end - 1].i + 1, label) for label, start, end, *_ in phrases
            ]
            confidences += [phrase.confidence for phrase in phrases]
        doc.spans[SPANS_KEY] = spans
        doc.spans[SPANS_KEY].attrs["scores"] = confidences
        fill_tokens(doc, parsed, self._may_tag, self._may_attach)

    def _mark_sentences(self, doc: Doc) -> None:
        from rerank.text.breaks import best_break

        words = [token for token in doc if not token.is_space]
        texts, offsets = [word.text for word in words], [(word.idx, word.idx + len(word)) for word in words]
        starts = {sentence.offsets[0][0] for sentence in self.parser.tokeniser.sentences(doc.text)}
        first, longest = 0, self.parser.tokeniser.longest
        for place, word in enumerate(
            words
        ):  # spaCy cuts more tokens than we do, so a piece may still not fit
            if word.idx in starts:
                first = place
            elif place - first == longest:
                first = best_break(texts, offsets, first, longest, ())
                starts.add(words[first].idx)
        starts.discard(min(starts, default=0))  # leading space belongs to the first sentence
        for token in doc:
            token.is_sent_start = token.i == 0 or token.idx in starts
