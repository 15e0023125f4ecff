"""Lines of `word/TAG`, in which a slash may also be part of a word."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from rerank.text.sentence import Sentence
from rerank.text.spelling import leaf

# Tags that other tools write, and that a model may lack: Penn's and its additions, BLLIP's and UD's.
_COMMON_TAGS = frozenset(
    """CC CD DT EX FW IN JJ JJR JJS LS MD NN NNP NNPS NNS PDT POS PRP PRP$ RB RBR RBS RP SYM TO UH VB VBD VBG
    VBN VBP VBZ WDT WP WP$ WRB ADD AFX GW HYPH NFP XX -NONE- -LRB- -RRB- AUX AUXG
    ADJ ADP ADV CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ VERB""".split()  # noqa: SIM905
)
_TAG_SHAPE = re.compile(r"(?![IVX]+$)[A-Z][A-Z$|+*-]+")  # but not a Roman numeral, as in phase I/II
_FIRST_LINES = 10


@dataclass(frozen=True)
class Tagset:
    """What a model knows, from which to tell a tag from the end of a word."""

    tags: Collection[str] = ()
    has_word: Callable[[str], bool] = lambda word: False

    def untag(self, sentence: Sentence, warn: Callable[[str], None]) -> Sentence:
        """Take the tags off a line's tokens. What follows a slash is left on unless it is surely a tag."""
        tokens, offsets, tags = [], [], {}
        all_tagged = len(sentence.tokens) > 1 and all("/" in token for token in sentence.tokens)
        for position, (token, (start, _)) in enumerate(zip(sentence.tokens, sentence.offsets, strict=True)):
            word, _, tag = token.rpartition("/")
            is_escaped = word.endswith("\\") and word.strip("\\")  # Penn's 1\/2, but not a tagged backslash
            if not word or not tag or is_escaped:
                word = token
            elif leaf(tag) in self.tags:
                tags[position] = leaf(tag)
            elif tag in _COMMON_TAGS or self._is_unknown_tag(word, tag, all_tagged):
                warn(f"the model has no tag {tag[:40]!r}; it tags such words itself")
            else:
                if all_tagged or _TAG_SHAPE.fullmatch(tag):
                    warn(f"the model has no tag {tag[:40]!r}, so that is read as part of the word")
                word = token
            tokens.append(word)
            offsets.append((start, start + len(word)))
        return Sentence(tokens, offsets, tags or None, text=sentence.text)

    def _is_unknown_tag(self, word: str, tag: str, all_tagged: bool) -> bool:
        """True of dog/NNZ, and false of TCP/IP, and/OR and trypsin/EDTA."""
        is_plain = word[1:] == word[1:].lower()
        if not (is_plain and _TAG_SHAPE.fullmatch(tag)) or self.has_word(tag) or self.has_word(tag.lower()):
            return False
        return all_tagged or self.has_word(word) or self.has_word(word.lower())

    def are_columns(self, lines: Sequence[str]) -> bool:
        """Whether a file that begins with these lines has a word on each, and its tag in another column."""
        first = [line.strip() for line in lines[:_FIRST_LINES] if line.strip() and not line.startswith("# ")]

        def is_row(line: str) -> bool:
            word, *others = line.split()
            if "/" in word and self._is_tag(word.rpartition("/")[2]):
                return False
            are_tags = [self._is_tag(field) and (field[0].isalpha() or field == word) for field in others]
            if others and " " not in line:  # parted by tabs
                return any(are_tags) or len(first) > 1 and others[0][0].isalpha() and "/" not in line
            return len(first) > 1 and any(are_tags) and all(are_tags)

        return 2 * sum(map(is_row, first)) > len(first)

    def _is_tag(self, field: str) -> bool:
        return field in self.tags or field in _COMMON_TAGS
