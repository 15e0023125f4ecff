"""Cutting a run of non-space characters into tokens.

A word's last full stop always comes off here. Whether it belongs to an abbreviation depends on the next word,
so `stops.py` decides that.
"""

import regex

from rerank.text.conventions import Conventions

_LETTER = r"[\p{L}\p{N}\p{M}\p{Cf}_]"
_APOSTROPHE = "['’ʼ´`]"
# Every repeat is possessive or bounded, so no input makes the search go back over a long run.
_TOKEN = regex.compile(
    rf"""
    (?P<whole>
        (?:(?:https?|ftp)://|www\.)
        (?:[.,;:!?']{{0,3}} (?:[^.,;:!?'"“”‘’<>()\[\]{{}}—] | \(\w{{1,40}}\)))++
      | \w[\w.+-]{{0,63}}+ @ [\w-]{{1,63}}+ (?:\.[\w-]++)++
      | -[LR][RSC]B-
      | </?[A-Za-z][A-Za-z0-9]{{0,15}}/?>
      | &(?:[a-z]{{2,6}}|\#\d{{2,5}});
      | [A-Z]{{1,2}}\$ | °[CF]\b | [CF]\#(?!\w) | w/o\b
      | ^[@\#]\p{{L}}{_LETTER}*+
      | ^[:;]-?[()DP]$
      | (?<!\w) {_APOSTROPHE} (?i:\d\ds?|s|re|ve|ll|d|m|em|til|tis|twas) (?!\w|{_APOSTROPHE})
      | (?<=\.) ['’]s\b
    )
    | (?P<word>
        (?:(?<![\w.)\]])\.(?=\d))? {_LETTER}++
        (?:
            (?: [-‐‑/] | {_APOSTROPHE} | (?<=\p{{Lu}})&(?=\p{{Lu}})
              | (?<=\d):(?=\d) | (?<=\d),(?=\d{{3}}(?!\d))
              | (?!(?<=\p{{Ll}}{{2}})\.\p{{Lu}}\p{{Ll}})\.  # but not a forgotten space: ended.Then
              | (?<=\b\p{{L}}\.\p{{L}})\.-                   # U.S.-based
            ) {_LETTER}++
        )*+
        (?:(?<=\p{{L}}\d?)\+{{1,2}}+(?![\w/]))?             # Ca2+, C++
    )
    | \.{{2,}}+ | [?!]++ | -++ | \*++ | =++ | —++ | `` | ''
    | \p{{Regional_Indicator}}{{2}} | . (?:[\p{{M}}\p{{Emoji_Modifier}}] | \u200d.)*+  # one symbol
    """,
    regex.VERBOSE,
)
_CLITIC = regex.compile(rf"(?i)(?<=.)(?:n{_APOSTROPHE}t|{_APOSTROPHE}(?:s|re|ve|ll|d|m))_?$")
_JOINT = regex.compile(r"([-‐‑/:])")
_MOST_CLITICS = 3  # shouldn't've

# Written as one word, but two in the treebanks; the value is the length of the first.
FUSED_WORDS = {"cannot": 3, "gonna": 3, "gotta": 3, "wanna": 3, "gimme": 3, "lemme": 3}


def cut_run(run: str, conventions: Conventions) -> list[str]:
    """The tokens of a run of non-space characters. Joined together they are the run again."""
    tokens: list[str] = []
    for match in _TOKEN.finditer(run):
        if match.lastgroup == "word":
            stem, *clitics = _cut_clitics(match[0])
            tokens += _cut_joints(stem, conventions) + clitics
        else:
            tokens.append(match[0])
    return tokens


def _cut_clitics(word: str) -> list[str]:
    if size := FUSED_WORDS.get(word.lower()):
        return [word[:size], word[size:]]
    clitics: list[str] = []
    while len(clitics) < _MOST_CLITICS and (match := _CLITIC.search(word, max(len(word) - 5, 0))):
        word = word[: match.start()]
        clitics.insert(0, match[0])
    return [word, *clitics]


def _cut_joints(word: str, conventions: Conventions) -> list[str]:
    if word.isalnum():
        return [word]
    pieces = _JOINT.split(word)
    tokens, start = [], 0
    for at in range(1, len(pieces), 2):
        left, mark, right = pieces[at - 1 : at + 2]
        if conventions.cuts(left, mark if mark.isascii() else "-", right):
            tokens += ["".join(pieces[start:at]), mark]
            start = at + 1
    return [token for token in (*tokens, "".join(pieces[start:])) if token]
