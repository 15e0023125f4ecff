import gzip

import pytest

from rerank.base.errors import InputError
from rerank.text.decoding import line_batches
from rerank.text.readers import SentenceReader
from rerank.text.tagged import Tagset
from rerank.text.tokeniser import Tokeniser


@pytest.fixture
def read(tmp_path):
    def read(content, kind, encoding="utf-8", name="in.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        reader = SentenceReader(
            Tokeniser(),
            Tagset({"NN", "SYM", "-LRB-"}, {"dog", "and", "or", "I"}.__contains__),
            read.warnings.append,
            encoding,
        )
        return [sentence for batch in reader.read(tmp_path / name, kind) for sentence in batch]

    read.warnings = []
    return read


def tokens(sentences):
    return [sentence.tokens for sentence in sentences]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("kind", ["lines", "tokens", "tagged"])
def test_line_ends_and_the_byte_order_mark(read, kind, end):
    sentences = read(f"\ufeffa b{end}{end}c{end}", kind)
    assert tokens(sentences) == [["a", "b"], [], ["c"]]
    assert sentences[0].offsets == [(0, 1), (2, 3)]


def test_nothing_else_ends_a_line(read):
    assert tokens(read("a\rb\x0bc\x0cd\x85e\u2028f\x1cg\nh", "lines")) == [list("abcdefg"), ["h"]]


def test_offsets_count_code_points_across_blocks(read):
    text = "Ünï 😀 wörds énd.\r\n" * 3000
    sentences = read(gzip.compress(b"\xef\xbb\xbf" + text.encode()), "text", name="in.gz")
    assert len(sentences) == 3000
    assert all(one.tokens == [text[start:end] for start, end in one.offsets] for one in sentences)
    assert len(read(text, "lines")) == 3000


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 9001), ("utf-16", 1), ("utf-16-le", 1)])
def test_other_encodings_are_named_and_then_read(read, encoding, line):
    content = ("ok\n" * 9000 + "café\n").encode(encoding)
    with pytest.raises(InputError, match=rf"in.txt:{line}: .*--encoding"):
        read(content, "lines")
    assert read(content, "lines", encoding)[-1].tokens == ["café"]


def test_a_file_cut_inside_a_character(read):
    with pytest.raises(InputError, match="in.txt:2: byte 0xC3"):
        read(b"ok\ncaf\xc3", "text")


def test_tagged(read):
    first, second = read("1/2/NN //SYM free (/( /\ndog/XYZ cat/XYZ\n", "tagged")
    assert first.tokens == ["1/2", "/", "free", "(", "/"]
    assert first.tags == {0: "NN", 1: "SYM", 3: "-LRB-"}
    assert first.offsets[:2] == [(0, 3), (7, 8)]
    assert (second.tokens, second.tags) == (["dog", "cat"], None)
    (warning,) = read.warnings
    assert "in.txt:2" in warning and "XYZ" in warning


def test_sgml(read):
    sentences = read('<doc>\n<s> Go on. </s> <s a1 > </s>\n<S id="b">It\nran.</S>\n</doc>\n', "sgml")
    assert tokens(sentences) == [["Go", "on", "."], [], ["It", "ran", "."]]
    assert [sentence.id for sentence in sentences] == [None, "a1", "b"]
    assert sentences[0].offsets[0] == (4, 6)
    assert not read.warnings


def test_broken_sgml_loses_no_sentence_silently(read):
    assert tokens(read("<s> a\n<s> b </s> stray\n<s> c", "sgml")) == [["a"], ["b"], ["c"]]
    assert [warning.split(":")[-2] for warning in read.warnings] == ["1", "3", "2"]
    with pytest.raises(InputError, match="in.txt:2: found no <s>"):
        read("\nPlain text.\n", "sgml")


@pytest.mark.parametrize(
    "token",
    [
        "1/2",
        "and/or",
        "TCP/IP",
        "km/h",
        "mRNA/DNA",
        "9/11/2001",
        "http://a.b/c",
        "I/O",
        "I/II",
        "trypsin/EDTA",
        "and/OR",
        "DVD/CD-ROM",
        r"1\/2",
        r"A\/NN",
    ],
)
def test_a_tagged_token_loses_nothing_but_a_tag(read, token):
    bare, alone, tagged = read(f"dog/NN ate {token}\n{token}\n{token}/NN\n", "tagged")
    assert (bare.tokens, bare.tags) == (["dog", "ate", token], {0: "NN"})
    assert (alone.tokens, tagged.tokens, tagged.tags) == ([token], [token], {0: "NN"})


def test_the_tags_of_other_schemes_are_taken_off(read):
    (sentence,) = read(r"Dogs/NOUN -/HYPH dog/NN-TL \/SYM ran", "tagged")
    assert (sentence.tokens, sentence.tags) == (["Dogs", "-", "dog", "\\", "ran"], {3: "SYM"})


@pytest.mark.parametrize(
    "text",
    [
        "Dogs\tNNS\nbark\tVBP\n.\t.\n\n",
        "Der\tART\nHund\tnn\n",
        "Dogs NNS NNP\nbark VBP\n---\n",
        "# text = A\n1\tA\ta\tDET\tDT\n",
    ],
)
def test_columns_of_words_and_tags_are_refused_by_name(read, text):
    with pytest.raises(InputError, match="in.txt:1: words and tags are in columns.*Berkeley"):
        read(text, "tagged")
    assert tokens(read("Buy CD", "tagged")) == [["Buy", "CD"]]
    assert tokens(read("Go .\nStop\t.\na/NN\tNN\n", "tagged")) == [["Go", "."], ["Stop", "."], ["a", "NN"]]


@pytest.mark.parametrize("kind", ["text", "tokens"])
def test_sentence_markers_in_another_kind_of_input_are_pointed_out(read, kind):
    read("<s> Go on . </s>\n", kind)
    assert "--input sgml" in read.warnings[0]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_an_overlong_line_is_not_kept_and_shifts_no_other(end):
    text = end.join(["a", "b" * 1000, "c", "d" * 30, "e"])
    pieces = (text[at : at + 7] for at in range(0, len(text), 7))
    lines = [line.rstrip("\r") for batch in line_batches(pieces, 20) for line in batch]
    assert lines[::2] == ["a", "c", "e"] and all(20 < len(line) < 50 for line in lines[1::2])
