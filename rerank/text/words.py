"""Cutting a run of non-space characters into tokens.

A word's last full stop always comes off here. Whether it belongs to an abbreviation depends on the next word,
so `stops.py` decides that.
"""

import regex

from rerank.text.conventions import Conventions
from rerank.text.spelling import BARE_CONTRACTIONS
from rerank.text.word_kinds import knowledge

_LETTER = r"[\p{L}\p{N}\p{M}\p{Cf}_]"
_APOSTROPHE = "['’ʼ´`]"
_EMOTICON = r"[:;=][-'’^]?(?:[)(]{1,3}|[DPpO/|\]?])(?![\w/])|<3(?!\w)|\^_?\^|-_-|(?:[oO]_[oO]|[xX]D)(?!\w)"
_PICTURE = regex.compile(rf"(?:{_EMOTICON})$|\p{{RI}}|(?![©®™‼⁉↔-↪▪▫▶◀])\p{{Extended_Pictographic}}")
# Every repeat is possessive or bounded, so no input makes the search go back over a long run.
_TOKEN = regex.compile(
    rf"""
    (?P<whole>
        (?: [A-Za-z][A-Za-z0-9+]{{0,19}}+ (?:-[a-z]{{1,12}}+|(?<=jdbc|odbc):\w{{1,20}}+)? :// /?
          | www\. | (?:mailto|urn|doi|tel|magnet):(?=[\w+?])
        ) (?:[.,;:!?']{{0,3}} (?:[^.,;:!?'"“”‘’<>()\[\]{{}}—] | \(\w{{1,40}}\)))++
      | \w[\w.+-]{{0,63}}+ @ [\w-]{{2,63}}+ (?:\.[\w-]++)*+
      | -[LR][RSC]B-
      | </?[A-Za-z][A-Za-z0-9]{{0,15}}/?>
      | &(?:[a-z]{{2,6}}|\#\d{{2,5}});
      | [A-Z]{{1,2}}\$ | °[CF]\b | [CF]\#(?!\w) | w/o\b | w/
      | ^[@\#]\p{{L}}{_LETTER}*+ (?:\.\p{{Ll}}++)*+
      | (?<![^(])\.(?:\p{{Ll}}{{2,4}}+|NET)(?!\w)                     # .doc
      | (?:^|(?<=[.!?])) (?:{_EMOTICON}) | (?<=\p{{L}}) [:;]-?[)(]$
      | (?<![^(\[=~≈<>$€£:,;/]) [-−+] \.?\d++                         # a signed number
        (?:(?:\.|,(?=\d{{3}}(?!\d)))\d++)*+ (?!-?\p{{L}})
      | \d++ (?=(?:[cm]m|km|[km]g|lbs?|oz|ml|[kmgt]b|[KMGT]B|hrs?|mins?|yrs?|mph|[ap]m|[AP]M)(?![\w-]))
      | \p{{L}}{{1,12}}+ (?:(?:[*\#$%]|[@!*\#$%&]{{2,6}}+) \p{{Ll}}{{1,12}}+)++ (?!\w)  # d**n
      | (?<![\w*]) \p{{L}}{{1,2}}+ (?:[*$]{{2,6}}+ | !\p{{Ll}}{{1,3}}+) (?!\w)
      | (?<!\w) {_APOSTROPHE} (?:[st]-\p{{Lu}}\p{{L}}++ | n{_APOSTROPHE}?(?!\w))    # 's-Hertogenbosch, 'n'
      | (?<!\w) {_APOSTROPHE} (?i:\d\ds?|s|re|ve|ll|d|m|t|em|till?|tis|twas|cause|bout|round)
        (?!\w|{_APOSTROPHE})
      | (?<=\.) ['’]s\b
    )
    | (?P<word>
        (?:(?<![\w.)\]])\.(?=\d))? (?!_++$) {_LETTER}++
        (?:
            (?: [-‐‑/] | {_APOSTROPHE} | (?<=\p{{Lu}})&(?=\p{{Lu}})
              | (?<=\d):(?=\d) | (?<=\d),(?=\d{{3}}(?!\d))
              | (?! (?<=\p{{Ll}}{{2}}) \.(?!Com\b|Net\b)\p{{Lu}}\p{{Ll}}  # but not a lost space: ended.Then
                  | (?<=\d) \.\p{{Lu}}\p{{Ll}}{{2}}
                  | (?<=\p{{L}}{{3}}) \.(?:[1-9]\d?\d?(?:[-–,]\d{{1,3}}+)*+$|[¹²³⁰⁴-⁹])  # a note
                  | \._++(?!\w)                                           # italics: _ended._
                ) \.
              | (?<=\b\p{{L}}\.\p{{L}})\.-                                # U.S.-based
            ) {_LETTER}++
        )*+
        (?:(?<=\p{{L}}\d?)\+{{1,2}}+(?![\w/+]))?                          # Ca2+, C++
    )
    | \.{{2,}}+ | [?!]++ | -++ | \*++ | =++ | —++ | `` | '' | _++ | \$++ | \+++ | <++ | >++ | /++ | \\++
    | \p{{Regional_Indicator}}{{2}} | . (?:[\p{{M}}\p{{Emoji_Modifier}}] | \u200d.)*+  # one symbol
    """,
    regex.VERBOSE,
)
_CLITIC = regex.compile(rf"(?i)(?<=.)(?:n{_APOSTROPHE}t|{_APOSTROPHE}(?:s|re|ve|ll|d|m))_?$")
_JOINT = regex.compile(r"([-‐‑/:])")
_MOST_CLITICS = 3  # shouldn't've

# Written as one word, but two in the treebanks; the value is the length of the first.
FUSED_WORDS = {"cannot": 3, "gonna": 3, "gotta": 3, "wanna": 3, "gimme": 3, "lemme": 3, "outta": 3, "alot": 1}
FUSED_WORDS |= {host + clitic: len(host) for host, clitic in BARE_CONTRACTIONS}
_CLIPPED = frozenset(
    ("o", "ol", "th", "an", "jus", "wi", "somethin", "nothin", "mornin", "evenin", "darlin", "fuckin")
)
_WHOLE_WORDS = frozenset(("thin", "robin", "puffin", "austin", "martin", "basin"))


def is_emoticon(token: str) -> bool:
    return bool(_PICTURE.match(token))


def cut_run(run: str, conventions: Conventions) -> list[str]:
    """The tokens of a run of non-space characters. Joined together they are the run again."""
    tokens: list[str] = []
    for match in _TOKEN.finditer(run):
        if match.lastgroup == "word":
            stem, *clitics = _cut_clitics(match[0]) if conventions.is_english else [match[0]]
            tokens += _cut_joints(stem, conventions) + clitics
        elif (
            match[0] in ("'", "’")
            and conventions.is_english
            and tokens
            and _has_dropped_letters(tokens[-1])
            and run[0] not in "'‘`"
        ):
            tokens[-1] += match[0]
        else:
            tokens.append(match[0])
    return tokens


def _has_dropped_letters(word: str) -> bool:
    """True before the apostrophe of singin', and false before the closing quote of 'begin'."""
    lower, words = word.lower(), knowledge().capitals
    return (
        lower in _CLIPPED
        or len(lower) > 3
        and lower.endswith("in")
        and (f"{lower}g" in words or (word.islower() or lower.endswith("kin")) and lower not in words)
        and lower not in _WHOLE_WORDS
    )


def _cut_clitics(word: str) -> list[str]:
    if (size := FUSED_WORDS.get(word.lower())) and not (word.isupper() and len(word) < 4):  # IM is a name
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
