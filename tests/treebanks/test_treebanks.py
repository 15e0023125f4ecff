import gzip
import io
import random
import tarfile
from dataclasses import replace

import nltk
import numpy as np
import pytest
from random_trees import damaged, is_refused, one_line, random_tree

from rerank.base.errors import InputError
from rerank.treebanks import scanning
from rerank.treebanks.reading import read_entries, read_treebank
from rerank.treebanks.sources import load_trees
from rerank.trees.brackets import MAX_TREE_SIZE, read_tree, write_tree
from rerank.trees.interop import as_flat, to_nltk
from rerank.trees.scanner import MAX_DEPTH

OWLS = "(TOP (S (NP (NNS Owls)) (VP (VBP hunt))))"


def written(trees):
    return [write_tree(tree) for tree in trees]


@pytest.fixture
def file(tmp_path):
    return tmp_path / "trees.mrg"


def test_trees_survive_text_and_nltk():
    rng = random.Random(0)
    for _ in range(300):
        tree = random_tree(rng)
        flat = read_tree(one_line(tree))
        assert write_tree(flat) == one_line(tree)
        assert to_nltk(flat) == tree
        assert list(zip(flat.words, flat.tags, strict=True)) == tree.pos()
        assert np.array_equal(as_flat(tree).nodes, flat.nodes)


def test_rows_are_label_start_end_parent_in_preorder():
    tree = read_tree(OWLS)
    assert [(tree.names[label], *rest) for label, *rest in tree.nodes.tolist()] == [
        *[("TOP", 0, 2, -1), ("S", 0, 2, 0), ("NP", 0, 1, 1)],
        *[("NNS", 0, 1, 2), ("VP", 1, 2, 1), ("VBP", 1, 2, 4)],
    ]


@pytest.mark.parametrize(
    "text, cleaned",
    [
        ("( (S (NP-SBJ=1 (NNS-4 Owls)) (VP (VBP hunt) (S (NP (-NONE- *))))) )", OWLS),
        ("(ROOT (S1 (S(NP(NNS Owls))(VP(VBP hunt )))))", OWLS),
        ("(S (CODE <TURN>) ( (NP \u00a0(NNS Owls)))\u00a0(VP (VBP hunt)) (SU /))", OWLS),
        ("(NN owl)", "(TOP (NN owl))"),
        ("( (NP (NN a)) (. .))", "(TOP (NP (NN a)) (. .))"),
        ("(NP (NP (-LRB- -LRB-)) (SBAR (-NONE- 0)))", "(TOP (NP (NP (-LRB- -LRB-))))"),
        ("(STA+fcl (P+v-fin é) (sn-SUJ (>N+art um)))", "(TOP (STA+fcl (P+v-fin é) (sn (>N+art um))))"),
        ("(X (CD 1\u00a0000) (SYM \u00a0))", "(TOP (X (CD 1\u00a0000) (SYM \u00a0)))"),
    ],
)
def test_cleaning(text, cleaned):
    assert write_tree(read_tree(text)) == cleaned


def test_leaves_are_escaped_and_can_be_replaced():
    tree = as_flat(nltk.Tree("S", [nltk.Tree("X", ["f(x)"]), nltk.Tree("X", ["New York"])]))
    assert tree.words == ["f-LRB-x-RRB-", "New_York"]
    assert nltk.Tree.fromstring(write_tree(replace(tree, words=["a", "\\"]))).leaves() == ["a", "\\"]
    assert to_nltk(replace(tree, words=["a", "b"])).leaves() == ["a", "b"]


@pytest.mark.parametrize(
    "bad", ["", "owls", "(())", OWLS * 2, OWLS + " x", OWLS[:-1], nltk.Tree("S", [("a", "DT")]), 7]
)
def test_what_is_not_one_tree_is_refused(bad):
    with pytest.raises(InputError):
        as_flat(bad)


def test_depth_is_limited_and_nothing_recurses():
    text = "(TOP " + "(X " * (MAX_DEPTH - 1) + "a" + ")" * MAX_DEPTH
    deep = to_nltk(read_tree(text))
    assert write_tree(as_flat(deep)) == text
    for deeper in (f"(X {text})", nltk.Tree("X", [deep])):
        with pytest.raises(InputError, match="brackets deep"):
            as_flat(deeper)


@pytest.mark.parametrize("block_size", [1, 7, 64, 1 << 19])
def test_any_layout_reads_the_same_wherever_blocks_end(file, monkeypatch, block_size):
    monkeypatch.setattr(scanning, "_BLOCK_SIZE", block_size)
    rng = random.Random(block_size)
    trees = [one_line(random_tree(rng)) for _ in range(12)]
    text, lines = "*x* (C) a header *x*\n", []
    for tree in trees:
        lines.append(text.count("\n") + 1)
        text += tree.replace(" (", rng.choice(["(", " (", "\n\t("]))
        text += rng.choice(["", "\n", "\n\n", "\n# a (note)\n", " </S>\n<ID>7</ID>\n<S ID=2> "])
    file.write_text(text, encoding="utf-8-sig", newline="\r\n")
    entries = list(read_entries(file))
    assert written(entry.tree for entry in entries) == trees
    assert [entry.line for entry in entries] == lines


@pytest.mark.parametrize(
    "second, cause",
    [
        (OWLS + ")", "one closing bracket too many"),
        (OWLS[:-1], "never closed"),
        (f"{OWLS[:-1]}\n( (X a)))", "not closed before the next"),
        ("(S (DT a) owl)", "expected .TAG word. but found 'owl"),
        ("(NN barn owl)", "expected .TAG word."),
        ("Owls (mostly) hunt.", "expected a tree but found 'Owls"),
        ("(NN caf\udce9)", "not UTF-8"),
        pytest.param("(S " + "(X a)" * MAX_TREE_SIZE, "no tree is closed within", id="huge"),
    ],
)
def test_a_fault_is_named_with_its_line(file, second, cause):
    file.write_text(f"{OWLS}\n{second}\n{OWLS}\n", encoding="utf-8", errors="surrogateescape")
    with pytest.raises(InputError, match=f"trees.mrg:2: .*{cause}"):
        read_treebank(file)


def test_folders_pass_over_what_holds_no_trees(tmp_path):
    (tmp_path / "b").mkdir()
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    (tmp_path / "b" / "2.mrg.gz").write_bytes(gzip.compress(b"(X b)\n( (CODE <TURN>))"))
    (tmp_path / "a").write_text("(X a)")
    (tmp_path / "notice.txt").write_text("( (X c))")
    for name in ("LICENSE.txt", "README", "notes.md", ".DS_Store"):
        (tmp_path / name).write_text("(c) Not a tree.")
    assert [tree.words for tree in read_treebank(tmp_path)] == [["a"], ["b"], ["c"]]
    (tmp_path / "ids.txt").write_text("wsj_0001\nwsj_0002\n")
    (tmp_path / "split").write_text(f"#!/bin/sh\necho '{OWLS}'\n")
    assert len(read_treebank(tmp_path)) == 3


@pytest.mark.parametrize(
    "name, text", [("c.mrg", "Not a tree."), ("c.txt", OWLS[:-1]), ("c", OWLS[9:] + OWLS)]
)
def test_a_damaged_file_stops_its_folder(tmp_path, name, text):
    (tmp_path / "a.txt").write_text(OWLS)
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}:1: "):
        read_treebank(tmp_path)


def test_missing_empty_and_cut_files_are_refused(tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "cut.gz").write_bytes(gzip.compress(OWLS.encode())[:-9])
    assert all(is_refused(read_treebank, tmp_path / name) for name in ("missing", "empty", "cut.gz"))


def test_paths_trees_and_standard_input_can_be_mixed(file, monkeypatch):
    file.write_text(OWLS)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(OWLS.encode())))
    tree = nltk.Tree.fromstring(OWLS)
    assert written(load_trees(iter([file, str(file), "-", OWLS, tree, "(())", as_flat(tree)]))) == [OWLS] * 6
    assert written(load_trees(tree)) == written(load_trees(file)) == [OWLS]
    with pytest.raises(InputError, match="tree 2: "):
        load_trees([tree, OWLS[:-1]])


def test_damaged_treebanks_are_refused_or_give_sound_trees(file):
    rng = random.Random(1)
    sound = "\n".join(one_line(random_tree(rng)) for _ in range(3)).encode()
    refused = 0
    for _ in range(800):
        file.write_bytes(damaged(rng, sound))
        if is_refused(read_treebank, file):
            refused += 1
            continue
        for tree in read_treebank(file):
            assert np.array_equal(read_tree(write_tree(tree)).nodes[:, 1:], tree.nodes[:, 1:])
    assert 300 < refused < 800


def test_reference_layouts(shared):
    folder = shared / "cases" / "treebanks"
    clean = (folder / "clean.mrg").read_text(encoding="utf-8").splitlines()
    bad_lines = {"bad-truncated.mrg": 3, "bad-not-a-treebank.mrg": 1}
    for path in folder.glob("*.mrg*"):
        if path.name.startswith("bad-"):
            with pytest.raises(InputError, match=f"{path.name}:{bad_lines.get(path.name, 2)}: "):
                read_treebank(path)
        else:
            assert written(read_treebank(path)) == clean, path.name


def test_craft_as_published(shared):
    trees = read_treebank(shared / "treebanks" / "craft" / "train.mrg.gz")
    assert (len(trees), max(len(tree.words) for tree in trees)) == (18_951, 376)


@pytest.mark.parametrize("name, sentences", [("masc", 5375), ("gum", 4636)])  # 484 of MASC's trees are markup
def test_folders_as_published(shared, tmp_path, name, sentences):
    with tarfile.open(shared / "treebanks" / f"{name}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    assert len(read_treebank(tmp_path)) == sentences


def test_mascs_brackets_and_quotes_become_penn_punctuation(tmp_path):
    quoted = '(" ") (NN a) (" ")'
    (tmp_path / "masc").write_text(
        f'(S (CODE <TURN>) (" ") (NN b)) (S {quoted} (CODE -LRB-) {quoted} (CODE -RRB-)) (S (NN b) (" "))'
    )
    assert [" ".join(tree.tags) for tree in read_treebank(tmp_path / "masc")] == [
        "`` NN",
        "`` NN '' -LRB- `` NN '' -RRB-",
        "NN ''",
    ]
