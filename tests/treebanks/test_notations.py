import logging

import pytest

from rerank.base.errors import InputError
from rerank.treebanks.reading import TREES_A_FAULT, read_treebank
from rerank.trees.brackets import write_tree

OWLS = "(TOP (IP (NP (N Owls)) (V hunt) (NP (N voles))))"


@pytest.fixture
def read(tmp_path):
    def written(text, encoding=None):
        (tmp_path / "trees").write_bytes(text if isinstance(text, bytes) else text.encode())
        return [write_tree(tree) for tree in read_treebank(tmp_path / "trees", encoding)]

    return written


@pytest.mark.parametrize(
    "text, recognised",
    [
        ("( (IP (NP (N Owls)) (V hunt) (NP (N voles))) (ID BIRDS,1.2))", "sentence ids"),
        ("( (META (AUTHOR Kim)) (IP (NP (N Owls)) (V hunt) (NP (N voles))))", "metadata"),
        ("(IP (NP (N Owls)) (NP *T*-1) (C 0) (V hunt) (NP (N voles)))", "empty elements"),
        ("(IP (NP (N Owls-owl)) (V hunt-hunt) (NP (N voles-vole)))", "lemma after each word's hyphen"),
        ("(IP (NP (N Owls owl)) (V hunt hunt) (NP (N voles vole)))", "lemma after each word"),
        ("(IP (NP (N##n=p## Owls)) (V##t=now## hunt) (NP (N##n=p## voles)))", "features on tags"),
        ("(IP (NP-SBJ *speaker*) (S-RC *T1*) (NP (N Owls)) (V hunt) (NP (N voles)))", "empty elements"),
        ("(IP (NP-OB1 *を*) (NP (N Owls)) (V hunt) (NP (N voles)))", "empty elements"),
        ("(IP (NP (N##lem=(## Owls)) (V##t=now## hunt) (NP (N voles)))", "features on tags"),
        ("(IP (NP (N Owls)) (COMMENT see (b) too) (V hunt) (NP (N voles)))", "remarks"),
        (
            "(IP (NP (N (ORTHO Owls) (META (LEMMA owl)))) (V (ORTHO hunt)) (C (ALT-ORTHO 0)) (NP (N voles)))",
            "words in nodes",
        ),
        ("/* a note\n(of two lines) */\n(IP (NP (N Owls)) (V hunt) (NP (N voles)))", "comments"),
    ],
)
def test_a_notation_is_read_and_named_in_one_line(read, caplog, text, recognised):
    with caplog.at_level(logging.INFO, "rerank"):
        assert read(f"{text}\n" * 3) == [OWLS] * 3
    (line,) = caplog.messages
    assert recognised in line


@pytest.mark.parametrize(
    "tree",
    [
        "(TOP (IP (NP (N Owls)) (ID by-and-large) (V hunt)) (ID though))",
        "(TOP (IP (NP (NUM 0) (N owls)) (V hunt)))",
        "(TOP (NP (A well-fed) (A long-eared) (N owls)))",
    ],
)
def test_real_words_that_look_like_notation_survive(read, tree):
    assert read(f"{tree}\n" * 5) == [tree] * 5


def test_a_zero_is_a_number_even_where_others_are_empty(read):
    assert read("(IP (C 0) (NP *pro*) (NUM 0) (V hunt))") == ["(TOP (IP (NUM 0) (V hunt)))"]


@pytest.mark.parametrize(
    "text, cause",
    [
        ('<?xml version="1.0"?>\n<alpino_ds><node word="uil"/></alpino_ds>', "Alpino XML"),
        ('<corpus><s><graph><terminals><t word="Eule"/></terminals></graph></s></corpus>', "TIGER XML"),
        ("#BOS 1\nEule\tNN\t--\tSB\t0\n#EOS 1\n", "Negra export"),
        ("(S (N {form=owl}) (V {form=hunts}) (N {form=voles}))", "not words"),
    ],
)
def test_other_formats_are_refused_by_name(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_another_encoding_must_be_named(read, encoding):
    data = (tree := "(TOP (N búho))").encode(encoding)
    assert read(data, encoding) == [tree]
    with pytest.raises(InputError, match="--encoding"):
        read(data)


def test_our_own_output_is_read_beside_a_treebank_in_another_encoding(read):
    assert read(OWLS, "utf-16") == [OWLS]


def test_a_file_of_zero_bytes_is_called_damaged(read):
    with pytest.raises(InputError, match="damaged"):
        read(bytes(500), "latin-1")


def test_a_hyphenated_tag_loses_only_its_index(read):
    assert read("(NP (N-N-1 barn) (v-fin é))") == ["(TOP (NP (N-N barn) (v-fin é)))"]


def test_only_a_rare_unbalanced_tree_is_left_out(read, caplog):
    broken = f"{OWLS}\n{OWLS[:-1]}\n"
    assert len(read(broken + f"{OWLS}\n" * TREES_A_FAULT)) == TREES_A_FAULT + 1
    assert "trees:2" in caplog.text
    with pytest.raises(InputError, match="trees:2"):
        read(broken + f"{OWLS}\n" * 50)


def test_reference_notations(shared):
    paths = [path for path in (shared / "cases" / "dialects").iterdir() if path.suffix != ".expected"]
    assert paths
    for path in paths:
        if path.name.startswith("refuse-"):
            with pytest.raises(InputError, match="convert it"):
                read_treebank(path)
        else:
            expected = path.with_suffix(".expected").read_text(encoding="utf-8").splitlines()
            assert list(map(write_tree, read_treebank(path))) == expected, path.name
