import gzip

import pytest

from rerank.base.errors import InputError
from rerank.text.readers import SentenceReader
from rerank.text.tokeniser import Tokeniser


@pytest.fixture
def read(tmp_path):
    def read(content, kind, encoding="utf-8", name="in.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        reader = SentenceReader(Tokeniser(), {"NN", "SYM", "-LRB-"}, read.warnings.append, encoding)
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
