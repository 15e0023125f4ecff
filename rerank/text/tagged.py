"""Lines of `word/TAG`, in which a slash may also be part of a word."""

import re
from collections.abc import Callable, Collection, Sequence

from rerank.text.sentence import Sentence
from rerank.text.spelling import leaf

# Tags that other tools write, and that a model may lack: Penn's and its additions, BLLIP's and UD's.
_COMMON_TAGS = frozenset(
    """CC CD DT EX FW IN JJ JJR JJS LS MD NN NNP NNPS NNS PDT POS PRP PRP$ RB RBR RBS RP SYM TO UH VB VBD VBG
    VBN VBP VBZ WDT WP WP$ WRB ADD AFX GW HYPH NFP XX -NONE- -LRB- -RRB- AUX AUXG
    ADJ ADP ADV CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ VERB""".split()  # noqa: SIM905
)
_TAG_SHAPE = re.compile(r"[A-Z][A-Z$|+*-]+")
_FIRST_LINES = 10


def untag(sentence: Sentence, known: Collection[str], warn: Callable[[str], None]) -> Sentence:
    """Take the tags off a line's tokens. What follows a slash is left on unless it is surely a tag."""
    tokens, offsets, tags = [], [], {}
    all_have_slashes = all("/" in token for token in sentence.tokens)
    for position, (token, (start, _)) in enumerate(zip(sentence.tokens, sentence.offsets, strict=True)):
        word, _, tag = token.rpartition("/")
        is_escaped = word.endswith("\\") and word.strip("\\")  # Penn's 1\/2, but not a tagged backslash
        if not word or not tag or is_escaped:
            word = token
        elif leaf(tag) in known:
            tags[position] = leaf(tag)
        elif _is_foreign_tag(word, tag, all_have_slashes):
            warn(f"the model has no tag {tag[:40]!r}; it tags such words itself")
        else:
            if all_have_slashes or _TAG_SHAPE.fullmatch(tag):
                warn(f"the model has no tag {tag[:40]!r}, so that is read as part of the word")
            word = token
        tokens.append(word)
        offsets.append((start, start + len(word)))
    return Sentence(tokens, offsets, tags or None)


def _is_foreign_tag(word: str, tag: str, all_have_slashes: bool) -> bool:
    """True of dog/NOUN, Dog/NN-TL and dog/XYZ, and false of and/or, TCP/IP and 1/2."""
    if tag in _COMMON_TAGS or re.split(r"[-|+]", tag)[0] in _COMMON_TAGS:
        return True
    is_plain_word = word.isalpha() and (word.islower() or word == "I" or all_have_slashes and word.istitle())
    return is_plain_word and bool(_TAG_SHAPE.fullmatch(tag))


def are_columns(lines: Sequence[str], known: Collection[str]) -> bool:
    """Whether a file that begins with these lines has a word on each, and its tag in another column."""

    def is_tag(field: str) -> bool:
        return field in known or field in _COMMON_TAGS

    def is_row(line: str) -> bool:
        word, *others = line.split()
        if is_tag(word.rpartition("/")[2]) and "/" in word:
            return False
        are_tags = [is_tag(field) and (field[0].isalpha() or field == word) for field in others]
        return any(are_tags) and (all(are_tags) or " " not in line.strip())  # tabs may part more columns

    first = [line for line in lines[:_FIRST_LINES] if line.strip() and not line.startswith("# ")]
    return 2 * sum(map(is_row, first)) > len(first)
