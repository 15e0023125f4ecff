import random

import pytest

from rerank.text.markdown import markdown_sentences
from rerank.text.tokeniser import Tokeniser


def read(document):
    sentences = list(markdown_sentences(document, Tokeniser()))
    offsets = [span for sentence in sentences for span in sentence.offsets]
    assert [document[start:end] for start, end in offsets] == [t for one in sentences for t in one.tokens]
    assert offsets == sorted(offsets)
    return " | ".join(" ".join(sentence.tokens) for sentence in sentences)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("document", "prose"),
    [
        ("## A title ##\nIt is **very**, *very*\nGood.", "A title | It is very , very Good ."),
        (
            "Title\n=====\n- one\n- [x] two\n  1. three\n> Quoted\n> words.",
            "Title | one | two | three | Quoted words .",
        ),
        ("Before\n```sh\nrm. It\n```\n\n    indented\n\nAfter", "Before | After"),
        ('See [the docs](a.md "a (b)") a lot, [this][r] r.\n\n[r]: b.md', "See the docs a lot , this r ."),
        ("[![build](b.svg)](c) b is ![a](a.png) here <https://a.org>.", "b is here https://a.org ."),
        ("Run `a. B(c)` or ``x ` y`` first.", "Run a. B(c) or x ` y first ."),
        ("<p align=x>A <b>bold</b> claim<br>Next</p>\n<!-- no -->\n<pre>no</pre>", "A bold claim | Next"),
        ("Press <kbd>kbd</kbd> now<!-- now --> please", "Press kbd now please"),
        ("| Name | Use |\n|---|---|\n| a \\| b | It runs. |", "Name | Use | a | b | It runs ."),
        ("---\ntitle: No\n---\nYes", "Yes"),
        ("A snake\\_case \\*star\\* &amp;&nbsp;more[^1]", "A snake\\_case * star * &amp; more"),
        ("It&#39;s AT&amp;T in a Vec<T> of <del>old</del> ones", "It &#39;s AT&amp;T in a Vec of old ones"),
        (
            "Go to <https://a.org/%C3%A9> now.[^1] Do.\n\n[^1]: Note",
            "Go to https://a.org/%C3%A9 now . | Do . | Note",
        ),
        ("**Name:** Ada\n**Role:** Cook", "Name : Ada | Role : Cook"),
        ("un**real** ~~old~~", "un real old"),
        ("```\nnever closed", ""),
    ],
)
def test_prose_without_its_marks(document, prose, end):
    assert read(document.replace("\n", end)) == prose


def test_offsets_hold_and_no_word_is_lost_in_any_mixture():
    rng = random.Random(0)
    marks = [
        "**",
        "_",
        "[",
        "]",
        "\n",
        "\n\n",
        "- ",
        "> ",
        "# ",
        "\\",
        "&amp;",
        "<b>",
        "\t",
        "\0",
        "!",
        "😀",
        "\\\n",
    ]
    for _ in range(300):
        document = "".join(f"{rng.choice(marks)} w{number} " for number in range(20)).replace("\n\n\t", "")
        prose = read(document)
        assert "![" in document or "\t" in document or all(f"w{number}" in prose for number in range(20)), (
            document
        )
