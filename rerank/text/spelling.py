"""The spelling in which a model sees words, and the escaping of tokens as leaves of a tree."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from rerank.base.characters import without_penn_escapes
from rerank.base.word_tables import Memo

Span = tuple[int, int]
Respellings = tuple[tuple[str, str], ...]
LONGEST_WORD = 1000  # characters; models see only the two ends of a longer token

_IN_ANY_LANGUAGE = str.maketrans(
    {
        "(": "-LRB-",
        ")": "-RRB-",
        # Invisible: the soft hyphen, direction marks, the word joiner and zero-width spaces.
        **dict.fromkeys("\u00ad\u200b\u200e\u200f\u2060\ufeff"),
    }
)
_CHARACTERS = _IN_ANY_LANGUAGE | str.maketrans(
    {
        "（": "-LRB-",
        "）": "-RRB-",
        **dict.fromkeys("’ʼ´＇", "'"),
        **dict.fromkeys("‘‚‛", "`"),
        **dict.fromkeys("‐‑", "-"),
        **dict.fromkeys("—―", "--"),
        "…": "...",
    }
)
# A mark may be of two kinds. The first that the treebank has wins.
_KINDS_OF_MARK = [
    kind.split()
    for kind in (
        *("`` “ „ « 「 『", "'' ” » 」 』", '" ＂ `` “ „ «', "\" '' ” »", "` ‘ ‚ ‹", "' ’ ›", "' ` ‘"),
        *("-LRB- （", "-RRB- ）", "-LSB- [ ［ 【", "-RSB- ] ］ 】", "-LCB- { ｛", "-RCB- } ｝"),
        *(", ， 、", ". 。 ．", "; ；", ": ：", "! ！", "? ？", "… ...", "— – ― --", "- ‐ ‑ — –"),
    )
]
_WORDS = {
    **dict.fromkeys("[［【⟦〔", "-LSB-"),
    **dict.fromkeys("]］】⟧〕", "-RSB-"),
    **dict.fromkeys("{｛", "-LCB-"),
    **dict.fromkeys("}｝", "-RCB-"),
    **dict.fromkeys("⟨〈", "-LRB-"),
    **dict.fromkeys("⟩〉", "-RRB-"),
    **dict.fromkeys("“„‟«「『", "``"),
    **dict.fromkeys("”»」』", "''"),
    **dict(zip("＂‹›，、。；：！？", "\"`',,.;:!?", strict=True)),
}
# Contractions as they are typed without an apostrophe, less those that are words too: its, well, were, ill.
_HOSTS = {
    "nt": "do does did ca could wo would should is are was were has have had ai must need",
    "s": "that what there here where who he she how",
    "m": "i",
    "re": "you they",
    "ve": "i you we they could would should",
    "ll": "you they it that",
    "d": "you they",
}
BARE_CONTRACTIONS = frozenset((host, clitic) for clitic, hosts in _HOSTS.items() for host in hosts.split())
_CLITICS = frozenset([*_HOSTS, *map(str.upper, _HOSTS)])
_BEFORE_QUOTATION = {"-LRB-", "-LSB-", "-LCB-", ":", "``", "`"}
_AFTER_QUOTATION = {"-RRB-", "-RSB-", "-RCB-", ".", ",", ";", ":", "?", "!"}
_DROPPED_G = re.compile(r"(?<=[a-z]in)'$")
_ENTITY = re.compile(r"&#?\w{2,8};")
_MAY_BE_INFORMAL = re.compile(r"in'|&#?\w{2,8};|(?<!\S)[-−+]\.?\d")
_SIGN = re.compile(r"^[-−+](?=\.?\d[\d.,]*$)")
_SPACE = re.compile(r"\s")
_NOT_IN_A_LEAF = re.compile(r"[\s()]")


def leaf(token: str) -> str:
    """The token as it stands in a bracketed tree."""
    if token.isalnum():
        return token
    return _SPACE.sub("_", token).replace("(", "-LRB-").replace(")", "-RRB-") or "_"


def leaves(tokens: Sequence[str]) -> Sequence[str]:
    return list(map(leaf, tokens)) if not all(tokens) or _NOT_IN_A_LEAF.search("".join(tokens)) else tokens


def spell(
    tokens: Sequence[str], offsets: Sequence[Span] | None = None, respellings: Respellings | None = None
) -> list[str]:
    """Quotes, brackets, apostrophes and dashes of any style, as the Penn Treebank writes them.

    With `offsets`, the spaces around a straight quote tell whether it opens or closes.
    With `respellings`, the language is not English, and only the marks that they name are changed.
    """
    if max(map(len, tokens), default=0) > LONGEST_WORD:
        half = LONGEST_WORD // 2
        tokens = [token[:half] + token[half:][-half:] for token in tokens]
    if respellings is not None:
        return _respelled(tokens, offsets, _as_dict(respellings))
    words = [token if token.isascii() and token.isalnum() else _spelled[token] for token in tokens]
    if offsets is not None and (_MAY_BE_INFORMAL.search(" ".join(words)) or not _CLITICS.isdisjoint(words)):
        _make_formal(words, offsets)
    if '"' in words:
        _direct_double_quotes(words, offsets)
    if "'" in words:
        _direct_single_quotes(words, offsets)
    return words


def respellings_for(words: Counter[str]) -> Respellings:
    """For each mark that a treebank lacks, the commonest of its own marks of that kind."""
    pairs = []
    for kind in _KINDS_OF_MARK:
        if present := [mark for mark in kind if words[mark]]:
            pairs += [(mark, max(present, key=words.__getitem__)) for mark in kind if not words[mark]]
    return tuple(dict(reversed(pairs)).items())


_as_dict = lru_cache(maxsize=16)(dict[str, str])


def _respelled(
    tokens: Sequence[str], offsets: Sequence[Span] | None, respellings: dict[str, str]
) -> list[str]:
    words = [_tidied(token, _IN_ANY_LANGUAGE) for token in tokens]
    if '"' in words and respellings.get('"') in ("``", "“", "„", "«"):  # the treebank's quotes face two ways
        _direct_double_quotes(words, offsets)
    return [respellings.get(word, word) for word in words]


def _tidied(token: str, characters: dict[int, Any]) -> str:
    word = without_penn_escapes(token.translate(characters) or token)
    return _SPACE.sub("_", unicodedata.normalize("NFC", word)) or "_"


def _spell_token(token: str) -> str:
    word = _tidied(token, _CHARACTERS)
    word = word.strip("_") or word  # _emphasis_ in plain text
    return _WORDS.get(word, word)


_spelled = Memo(_spell_token)


def _make_formal(words: list[str], offsets: Sequence[Span]) -> None:
    """Words as edited text would have them, so that a model knows them: `that 's` for `that s`."""
    words[:] = map(_formal, words)
    for position in range(1, len(words)):
        host, clitic = words[position - 1].lower(), words[position].lower()
        if (host, clitic) in BARE_CONTRACTIONS and offsets[position - 1][1] == offsets[position][0]:
            words[position] = "n't" if clitic == "nt" else f"'{clitic}"
            if host == "i":
                words[position - 1] = "I"


def _formal(word: str) -> str:
    """`singing` for `singin'`, `&` for `&amp;`, and `12` for `-12`, which is then surely a number."""
    word = _ENTITY.sub(lambda entity: _spell_token(html.unescape(entity[0])), word)
    return _SIGN.sub("", _DROPPED_G.sub("g", word))


def _opens_by_spacing(position: int, offsets: Sequence[Span] | None) -> bool | None:
    """A quote that touches only the next token opens; one that touches only the previous token closes."""
    if offsets is None:
        return None
    start, end = offsets[position]
    touches_previous = position > 0 and offsets[position - 1][1] == start
    touches_next = position + 1 < len(offsets) and offsets[position + 1][0] == end
    return None if touches_previous == touches_next else touches_next


def _direct_double_quotes(words: list[str], offsets: Sequence[Span] | None) -> None:
    is_open = False
    for position, word in enumerate(words):
        if word == '"':
            opens = _opens_by_spacing(position, offsets)
            if opens is None:
                if position == 0 or words[position - 1] in _BEFORE_QUOTATION:
                    opens = True
                elif position + 1 == len(words) or words[position + 1] in _AFTER_QUOTATION:
                    opens = False
                else:
                    opens = not is_open and words[position - 1] not in (".", "?", "!")
            word = words[position] = "``" if opens else "''"
        if word in ("``", "''"):
            is_open = word == "``"


def _direct_single_quotes(words: list[str], offsets: Sequence[Span] | None) -> None:
    """An apostrophe opens a quotation only if it cannot be a possessive (dogs ') or a prime (5 ')."""
    last = len(words) - 1 - words[::-1].index("'")
    is_open = False
    for position, word in enumerate(words):
        if word == "'":
            opens = _opens_by_spacing(position, offsets)
            if opens is None:
                attaches = position > 0 and words[position - 1].endswith(tuple("s0123456789"))
                opens = not is_open and not attaches and position < last
            word = words[position] = "`" if opens else "'"
        if word in ("`", "'"):
            is_open = word == "`"
