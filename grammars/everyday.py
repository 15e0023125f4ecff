"""Rewrites trees as everyday English: short statements, questions, orders, headlines, chat and speech.

Treebanks and edited prose have few such sentences, and a small network learns only what it sees.
"""

import random
import re
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nltk.tree import Tree

from rerank.grammars.verb_forms import VerbForms, third_person
from rerank.trees.flat import FlatTree
from rerank.trees.interop import as_flat, to_nltk

LONGEST = 12  # words, of a clause that is made a sentence
VARYING_CHANCE = 0.3
CHAT_CHANCE = 0.12
SPEECH_CHANCE = 0.05
DO = {"VBZ": "does", "VBP": "do", "VBD": "did"}
BE = {"am", "is", "are", "was", "were"}
SAYING = {"SQ": ("asked", "said", "wondered"), "S": ("said", "replied", "cried", "added", "shouted")}
PLURAL = {"NNS", "NNPS"}


class Clause(NamedTuple):
    subject: Tree
    predicate: Tree

    @property
    def verb(self) -> Tree:
        return self.predicate[0]


class Rewriter:
    def __init__(self, verbs: VerbForms, seed: int) -> None:
        self._verbs, self._chance = verbs, random.Random(seed)
        self._pronouns = [Tree("NP", [Tree("PRP", [word])]) for word in ("he", "she", "I", "they")]
        self._names = deque[Tree](maxlen=len(self._pronouns))  # the latest subjects that were names

    def __call__(self, trees: Iterable[FlatTree]) -> Iterator[FlatTree]:
        for tree in trees:
            for sentence in filter(None, self._sentences(to_nltk(tree))):
                yield as_flat(Tree("TOP", [self._styled(sentence.copy(deep=True))]))

    def _sentences(self, root: Tree) -> Iterator[Tree | None]:
        if len(root) == 1 and len(root.leaves()) <= LONGEST and self._chance.random() < CHAT_CHANCE:
            yield as_chat(root[0])
        for node in _whole_clauses(root):
            if clause := _finite(node):
                if len(clause.subject.leaves()) + len(clause.predicate.leaves()) <= LONGEST:
                    forms, clause = (
                        (self.question, self.headline, self.order, statement),
                        self._varied(clause),
                    )
                    yield self._chance.choice([each for form in forms if (each := form(clause))])
                if [tag for _, tag in clause.subject.pos()] == ["NNP"]:
                    self._names.append(clause.subject)
            elif (phrase := _infinitive(node)) and len(phrase.leaves()) <= LONGEST:
                yield self._ordering(phrase.copy(deep=True))

    def question(self, clause: Clause) -> Tree | None:
        subject, predicate = (part.copy(deep=True) for part in clause)
        verb = predicate[0]
        if subject.leaves() == ["I"] and verb.label() != "MD":  # people seldom ask about themselves
            return None
        if _is_auxiliary(predicate):
            if len(predicate) < 2 or verb[0] in ("ca", "wo", "sha", "ai"):
                return None
            fronted = 2 if predicate[1].leaves() == ["n't"] else 1
            predicate.insert(fronted, _in_mid_sentence(subject))
            return _sentence("SQ", list(predicate), "?")
        if not (plain := self._verbs.plain(verb[0], verb.label())):
            return None
        predicate[0] = Tree("VB", [plain])
        if self._chance.random() < 0.25:
            helper = Tree("MD", [self._chance.choice(("will", "can", "would", "should", "could"))])
        else:
            helper = Tree(verb.label(), [DO[verb.label()]])
        return _sentence("SQ", [helper, _in_mid_sentence(subject), predicate], "?")

    def headline(self, clause: Clause) -> Tree | None:
        """In the present tense, with no articles and no stop."""
        subject, predicate = (part.copy(deep=True) for part in clause)
        number = subject.pos()[-1][1]
        plain = self._verbs.plain(clause.verb[0], clause.verb.label())
        if _is_auxiliary(predicate) or not plain or subject.height() > 3 or not number.startswith("NN"):
            return None
        is_plural = number in PLURAL or any(tag == "CC" for _, tag in subject.pos())
        predicate[0] = Tree("VBP", [plain]) if is_plural else Tree("VBZ", [third_person(plain)])
        headline = _without_articles(Tree("S", [subject, predicate]))
        if self._chance.random() < 0.3:
            for word in _words(headline):
                if word.label() not in ("IN", "TO", "CC"):
                    word[0] = _capitalised(word[0])
        return headline

    def order(self, clause: Clause) -> Tree | None:
        plain = self._verbs.plain(clause.verb[0], clause.verb.label())
        if _is_auxiliary(clause.predicate) or plain in (None, "have", "say") or len(clause.predicate) < 2:
            return None
        return self._ordering(Tree("VP", [Tree("VB", [plain]), *clause.predicate.copy(deep=True)[1:]]))

    def _varied(self, clause: Clause) -> Clause:
        """Perhaps with `this` or `that` for `it`, and perhaps without what modifies the verb."""
        subject, predicate = clause
        if subject.leaves() in (["it"], ["It"]) and self._chance.random() < VARYING_CHANCE:
            subject = Tree("NP", [Tree("DT", [self._chance.choice(("this", "that"))])])
        if not _is_auxiliary(predicate) and self._chance.random() < VARYING_CHANCE:
            predicate = Tree("VP", [part for part in predicate if part.label() not in ("PP", "ADVP", ",")])
        return Clause(subject, predicate)

    def _ordering(self, phrase: Tree) -> Tree:
        """Half the time without articles, as in a recipe."""
        order = _sentence("S", [phrase], ".")
        return order if self._chance.random() < 0.5 else _without_articles(order)

    def _styled(self, sentence: Tree) -> Tree:
        draw = self._chance.random()
        if draw < CHAT_CHANCE:
            return as_chat(sentence) or sentence
        is_speakable = sentence.label() in SAYING and len(sentence) > 1 and sentence[-1].label() == "."
        return self._spoken(sentence) if draw > 1 - SPEECH_CHANCE and is_speakable else sentence

    def _spoken(self, sentence: Tree) -> Tree:
        opening, closing, stop = Tree("``", ["``"]), Tree("''", ["''"]), Tree(".", ["."])
        speaker = self._chance.choice([*self._pronouns, *self._names]).copy(deep=True)
        saying = Tree("VP", [Tree("VBD", [self._chance.choice(SAYING[sentence.label()])])])
        pause = [Tree(",", [","])] if sentence[-1] == stop else []
        quoted = Tree(sentence.label(), sentence[: len(sentence) - len(pause)])
        return Tree("S", [opening, quoted, *pause, closing, speaker, saying, stop])


def statement(clause: Clause) -> Tree:
    return _sentence("S", [part.copy(deep=True) for part in clause], ".")


def as_chat(sentence: Tree) -> Tree | None:
    """Without capitals, the apostrophes of verbs, or a final stop."""
    sentence = sentence.copy(deep=True)
    if len(sentence) > 1 and sentence[-1].label() == ".":
        sentence.pop()
    for word in _words(sentence):
        if word[0].startswith("-") and word[0].isupper():  # an escaped bracket
            return None
        is_contraction = word.label().startswith(("V", "MD", "RB")) and re.fullmatch(r"n?'\w+", word[0])
        word[0] = word[0].lower().replace("'", "") if is_contraction else word[0].lower()
    return sentence


def _whole_clauses(node: Tree) -> Iterator[Tree]:
    """The S nodes that lack no phrase, as a relative clause or a question does."""
    labels = [child.label() for child in node if isinstance(child, Tree)]
    if labels and labels[0] == "IN" and node[0, 0].lower() in ("as", "than"):
        return
    for child in node if labels else ():
        may_have_gap = child.label() in ("S", "SBAR") and node.label() in ("NP", "ADJP", "ADVP")
        if may_have_gap or child.label() in ("PRN", "SBARQ") or child.label().startswith("WH"):
            return
        if child.label() == "S" and not {"``", "''"} & set(child.leaves()):
            yield child
        yield from _whole_clauses(child)


def _finite(node: Tree) -> Clause | None:
    labels = [child.label() for child in node]
    if "VP" not in labels or {"S", "SQ", "SBARQ"} & set(labels):  # a quotation is its verb's object
        return None
    at = labels.index("VP")
    if not at or labels[at - 1] != "NP" or node[at].leaves() in (["said"], ["says"]):
        return None
    verb, *rest = node[at]
    is_one_verb = verb.label() in (*DO, "MD") and all(part.label() not in (*DO, "CC") for part in rest)
    return Clause(node[at - 1], node[at]) if is_one_verb and verb[0].isalpha() else None


def _infinitive(node: Tree) -> Tree | None:
    """The phrase after `to`, in a clause with no subject."""
    if len(node) == 1 and [part.label() for part in node[0] if isinstance(part, Tree)] == ["TO", "VP"]:
        phrase = node[0, 1]
        if phrase.pos()[0][1] == "VB" and phrase.leaves()[0] not in ("be", "have"):
            return phrase
    return None


def _is_auxiliary(predicate: Tree) -> bool:
    verb = predicate[0]
    return verb.label() == "MD" or verb[0].lower() in BE or any(part.label() == "VP" for part in predicate)


def _sentence(label: str, parts: list[Tree], stop: str) -> Tree:
    sentence = Tree(label, [*parts, Tree(".", [stop])])
    first = _words(sentence)[0]
    first[0] = _capitalised(first[0])
    return sentence


def _without_articles(sentence: Tree) -> Tree:
    for phrase in sentence.subtrees(lambda node: node.label() == "NP" and len(node) > 1):
        if phrase[0].label() == "DT" and phrase[0, 0].lower() in ("a", "an", "the"):
            del phrase[0]
    first = _words(sentence)[0]
    first[0] = _capitalised(first[0])
    return sentence


def _in_mid_sentence(phrase: Tree) -> Tree:
    first = _words(phrase)[0]
    if first[0].istitle() and first[0] != "I" and not first.label().startswith("NNP"):
        first[0] = first[0].lower()
    return phrase


def _capitalised(word: str) -> str:
    return word[0].upper() + word[1:] if word != "n't" else word


def _words(tree: Tree) -> list[Tree]:
    return list(tree.subtrees(lambda node: isinstance(node[0], str)))
