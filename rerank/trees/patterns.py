"""Tree patterns, in the language of TGrep2 (Rohde 2005) as NLTK's `tgrep` reads it."""

import re
import warnings
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from rerank.base.errors import InputError
from rerank.trees.flat import FlatTree, tag_mask

LONGEST_PATTERN = 10_000  # characters
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"|/(?:[^/\\]|\\.)*/|#.*')
_NODE = re.compile(
    rf"[$%,.<>][%,.<>0-9\-':]*|(?P<node>(?:i@)?(?:{_QUOTED.pattern})|@?[^\s\][;:.,&|<>()$!@%'^=]+)(?P<name>=\w+)?"
)
_OPERATOR = re.compile(r"[$%,.<>][%,.<>0-9\-':+#]*")
_ESCAPED = {'"("': "-LRB- !< *", '")"': "-RRB- !< *"}  # the words, and not their tags
_FUNCTION_TAG = re.compile(r"(?<![<>])-(?!(?:[LR][RSC]B|NONE)-)[A-Z]{2}[A-Z0-9]\b")


def matches(pattern: str, tree: FlatTree) -> list[int]:
    """The rows at which the pattern matches, in order. A word that matches gives the row of its tag."""
    is_match, (node_type, word_type) = compiled(pattern), _node_types()
    nodes: list[Any] = []
    for (label, start, _, parent), is_tag in zip(
        tree.nodes.tolist(), tag_mask(tree.nodes).tolist(), strict=True
    ):
        nodes.append(node := node_type(tree.names[label], nodes[parent] if parent >= 0 else None))
        if is_tag:
            node.append(word := word_type(tree.words[start]))
            word.above, word.place = node, 0
    try:
        return [
            row
            for row, node in enumerate(nodes)
            if is_match(node) or type(node[0]) is word_type and is_match(node[0])
        ]
    except Exception as error:  # NLTK finds some faults only now, and raises whatever it meets
        raise InputError(f"bad pattern {pattern!r}: {error}") from None


def names_function_tags(pattern: str) -> bool:
    return bool(_FUNCTION_TAG.search(pattern))


def other_root_in(pattern: str, root: str) -> str | None:
    """A usual label of a root that the pattern names, although the trees have another."""
    named = set(re.findall(r"\b(?:TOP|ROOT|VROOT|S1)\b", pattern))
    return None if root in named else min(named, default=None)


def compiled(pattern: str) -> Callable[[Any], Any]:
    if not isinstance(pattern, str) or len(pattern) > LONGEST_PATTERN:
        raise InputError(f"a pattern is a string of at most {LONGEST_PATTERN:,} characters")
    return _checked(pattern)


@lru_cache(maxsize=256)
def _checked(pattern: str) -> Callable[[Any], Any]:
    try:
        _compile(pattern)
        is_match = _compile(_naming_only_macros(pattern))
    except Exception as error:  # pyparsing's, NLTK's and re's share no narrower base
        raise _fault(pattern, *_place_and_cause(pattern, error)) from None
    bare = _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), pattern)
    for use in re.finditer(r"(?<!i)@([^\s\][;:.,&|<>()$!@%'^=]+)", bare):
        if not re.search(rf"@\s+{re.escape(use[1])}\s", bare):
            raise _fault(
                pattern,
                use.start(),
                f"no macro has this name; for a label with any function tags, write /^{use[1]}/",
            )
    for use in re.finditer(r"(?<![\w\"/*])=(\w+)", bare):
        if not re.search(rf"[\w*]={use[1]}\b", bare[: use.start()]):
            raise _fault(pattern, use.start(), "no node has been given this name")
    for operator in re.finditer(r"[<>]#", pattern):  # NLTK would take the rest for a comment
        if bare[operator.start()] != "_":
            raise _fault(pattern, operator.start(), "there is no such operator")
    return is_match


def _naming_only_macros(pattern: str) -> str:
    """NLTK can give a name only to a macro, so `NP=n` becomes `@ node~1 NP; @node~1=n`."""
    nodes: list[str] = []

    def as_macro(found: re.Match[str]) -> str:
        node, name = found["node"], found["name"] or ""
        if node not in _ESCAPED and (not name or node.startswith("@")):
            return found[0]
        nodes.append(_ESCAPED.get(node, node))
        return f"@node~{len(nodes)}{name}"

    rest = _NODE.sub(as_macro, pattern)
    return "".join(f"@ node~{number} {node}; " for number, node in enumerate(nodes, 1)) + rest


def _compile(pattern: str) -> Callable[[Any], Any]:
    from nltk.tgrep import tgrep_compile

    with warnings.catch_warnings(action="ignore"):  # of the names that NLTK calls pyparsing by
        return tgrep_compile(pattern)


def _place_and_cause(pattern: str, error: Exception) -> tuple[int, str]:
    bare = _QUOTED.sub(lambda quoted: "_" * len(quoted[0]) if quoted[0][0] != "#" else quoted[0], pattern)
    for literal in _QUOTED.finditer(pattern):
        try:
            re.compile(literal[0][1:-1] if literal[0][0] == "/" else "")
        except re.error as fault:
            return literal.start(), f"bad regular expression: {fault.msg}"
    for operator in _OPERATOR.finditer(bare):
        try:
            _compile(f"A {operator[0]} B")
        except Exception:
            return operator.start(), "there is no such operator"
    opened: list[int] = []
    for bracket in re.finditer(r"[()\[\]]", bare):
        if bracket[0] in "([":
            opened.append(bracket.start())
        elif not opened or bare[opened.pop()] + bracket[0] not in ("()", "[]"):
            return bracket.start(), "this bracket closes nothing"
    if opened:
        return opened[-1], "this bracket is never closed"
    if not hasattr(error, "loc"):
        return 0, "it is nested too deeply" if isinstance(error, RecursionError) else str(error)
    if re.match(r"\$\s*($|[)\]|&<>])", pattern[error.loc :]):
        return error.loc, 'a label with $ in it needs quotes, as in "PRP$"'
    if _OPERATOR.match(pattern[error.loc :].lstrip("!& ")):
        return error.loc, "this operator needs a node on each side"
    return (
        error.loc,
        "expected an operator, such as <"
        if error.loc
        else "expected a label, a word or /a regular expression/",
    )


def _fault(pattern: str, place: int, cause: str) -> InputError:
    pointed = " ".join(f"{pattern[:place][-60:]}⟦here⟧{pattern[place:][:60]}".splitlines())
    return InputError(f"bad pattern at character {place + 1}, {pointed}: {cause}")


@cache
def _node_types() -> tuple[type, type]:
    """What `tgrep` asks of a node. NLTK's own trees are slow to build, and their words know no parent."""
    from nltk import Tree

    class Placed:
        above: Any
        place: int

        def parent(self) -> Any:
            return self.above

        def parent_index(self) -> int:
            return self.place

        def left_sibling(self) -> Any:
            return self.above[self.place - 1] if self.place else None

        def right_sibling(self) -> Any:
            return self.above[self.place + 1] if self.above and self.place + 1 < len(self.above) else None

        def root(self) -> Any:
            return self.above.root() if self.above else self

        def treeposition(self) -> tuple[int, ...]:
            return (*self.above.treeposition(), self.place) if self.above else ()

    class Node(Placed, Tree):
        def __init__(self, label: str, above: Any) -> None:
            self._label, self.above, self.place = label, above, len(above or ())
            if above is not None:
                above.append(self)

        def __eq__(self, other: object) -> bool:
            return self is other  # or a node would be taken for its twin elsewhere in the sentence

    class Word(Placed, str):
        __hash__ = str.__hash__

        def __eq__(self, other: object) -> bool:
            return self is other if isinstance(other, Word) else str.__eq__(self, other)

    return Node, Word
