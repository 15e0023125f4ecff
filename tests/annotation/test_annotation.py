"""Function tags and dependencies: what is learned, and what holds whatever is learned."""

import itertools
import pickle
import random

import numpy as np
import pytest
from toy_annotations import as_conllu, dependencies, with_functions
from toy_english import toy_treebank

import rerank
from rerank.annotation.arcs import MOST_CHILDREN, Families
from rerank.annotation.functions import RUN, FunctionTagger
from rerank.features.nodes import linked_nodes
from rerank.formats.conllu import read_conllu
from rerank.formats.model_file import read_model, write_model
from rerank.trees.batch import ListBatch
from rerank.trees.brackets import read_tree

NEW = toy_treebank(60, seed=9)


@pytest.fixture(scope="module")
def annotated(annotated_path):
    return rerank.load(annotated_path)


def test_function_tags_are_learned_and_change_no_bracket(annotated, parser):
    results = list(annotated.parse_many([tree.words for tree in NEW], jobs=1))
    scores = rerank.evaluate(map(with_functions, NEW), results, functions=True).functions
    assert scores["f1"] > 90 and set(scores["by_tag"]) == {"SBJ", "PRD"} == set(
        annotated.card["function tags"]
    )
    assert list(map(str, results)) == [str(parser.parse(tree.words)) for tree in NEW]


def test_trees_from_a_treebank_without_function_tags_do_not_teach_that_there_are_none():
    tagged = [read_tree(with_functions(tree)) for tree in toy_treebank(RUN)]
    tagger = FunctionTagger.train([*toy_treebank(8 * RUN), *tagged])
    assert ("SBJ",) in tagger(ListBatch.of_trees([read_tree("(TOP (S (NP (PRP I)) (VP (VBD ate)) (. .)))")]))[
        0
    ]
    assert FunctionTagger.train(toy_treebank(RUN)) is None


def test_dependencies_are_learned(annotated):
    results = [annotated.rerank([tree]) for tree in NEW]
    pairs = [
        pair
        for tree, result in zip(NEW, results, strict=True)
        for pair in zip(dependencies(tree), result.dependencies, strict=True)
    ]
    assert np.mean([wanted == found for wanted, found in pairs]) > 0.95
    assert annotated.parse("Kim ate the pizza.").universal_tags == ["NOUN", "VERB", "DET", "NOUN", "X"]


def test_without_training_the_head_rules_decide(parser):
    result = parser.rerank(["(TOP (S (NP (PRP I)) (VP (VBD sat) (PP (IN on) (NP (PRP it))))))"])
    assert result.dependencies == [(1, "dep"), (None, "root"), (1, "dep"), (2, "dep")]
    assert result.universal_tags == [] == result.root.children[0].children[0].functions


@pytest.mark.parametrize("length", [1, 2, 7, 30, MOST_CHILDREN + 1, 600])
def test_any_sentence_gets_one_tree_that_agrees_with_its_phrases(annotated, length):
    words = random.Random(length).choices([word for tree in NEW for word in tree.words], k=length)
    flat = annotated.rerank([f"(TOP (S {' '.join(f'(NN {word})' for word in words)}))"])
    for result in (annotated.parse(words), flat):
        heads = [head for head, _ in result.dependencies]
        assert [relation == "root" for _, relation in result.dependencies] == [head is None for head in heads]
        for phrase in [result.root, *result.constituents()]:
            inside = range(phrase.start, phrase.end)
            assert [word for word in inside if heads[word] not in inside] == [phrase.head]
        for word in range(length):
            for _ in range(length):
                word = word if heads[word] is None else heads[word]
            assert word == result.root.head


def is_projective_tree(heads):
    def reaches(word, top):
        return any(top == (word := heads[word]) for _ in heads) or word == top

    roots = [word for word, head in enumerate(heads) if head == word]
    return len(roots) == 1 and all(
        reaches(word, roots[0])
        and all(reaches(between, head) for between in range(min(word, head) + 1, max(word, head)))
        for word, head in enumerate(heads)
    )


@pytest.mark.parametrize("size", range(2, 6))
def test_the_sisters_arcs_are_the_best_projective_ones(size):
    tree = linked_nodes(ListBatch.of_trees([read_tree(f"(TOP {'(NN a) ' * size})")]))
    possible = list(filter(is_projective_tree, itertools.product(range(size), repeat=size)))
    for seed in range(10):
        scores = np.random.default_rng(seed).normal(size=(size, size)).astype(np.float32)
        governors = Families.of(tree).attach(tree, scores)[1][2:] - 2
        found = tuple(word if head < 0 else head for word, head in enumerate(governors))
        assert found == max(possible, key=lambda heads: scores[range(size), heads].sum())


def test_a_result_is_annotated_alike_alone_in_a_batch_and_after_pickling(annotated):
    def notes(result):
        return result.dependencies, [
            [(each.functions, each.head) for each in result.constituents(fuse)] for fuse in (False, True)
        ]

    together = list(annotated.parse_many([[], *(tree.words for tree in NEW[:20])], jobs=1, n=2))
    copies = pickle.loads(pickle.dumps([annotated.parse(result.tokens, n=2) for result in together]))
    assert list(map(notes, together)) == list(map(notes, copies))
    assert len(pickle.dumps(copies[1])) < 10_000 and copies[1].to_dict() == together[1].to_dict()


@pytest.mark.parametrize(
    "damage",
    [
        lambda state: state["functions"]["model"].update(bits=3),
        lambda state: state["functions"].update(sets=[]),
        lambda state: state["dependencies"]["arcs"].update(weights=np.zeros(1, np.int8)),
        lambda state: state["dependencies"].pop("tags"),
    ],
)
def test_damage_is_refused(annotated_path, tmp_path, damage):
    state = read_model(annotated_path)
    damage(state["annotator"])
    write_model(tmp_path / "model", state)
    with pytest.raises(rerank.InputError, match="damaged model"):
        rerank.load(tmp_path / "model")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("\t", " ", ":1: expected the ten columns"),
        ("\n2\t", "\n3\t", ":2: expected word 2"),
        ("\t0\troot", "\t_\troot", "expected the number of a head"),
        ("\t0\troot", "\t1\troot", ":1: this sentence's heads do not form a tree"),
        ("\t0\troot", "\t9\troot", "do not form a tree"),
        ("ate", "\udce9", ":2: not UTF-8"),
    ],
)
def test_a_bad_dependency_treebank_is_named_before_any_training(tmp_path, old, new, cause):
    text = as_conllu(read_tree("(TOP (S (NP (PRP I)) (VP (VBD ate))))"))
    (tmp_path / "good").write_bytes(f"\ufeff# a\n1-2\tIate\n{text}".rstrip().replace("\n", "\r\n").encode())
    assert [each.governors for each in read_conllu(tmp_path / "good")] == [[1, -1]]
    (tmp_path / "bad").write_bytes(text.replace(old, new).encode(errors="surrogateescape"))
    with pytest.raises(rerank.InputError, match=cause):
        rerank.train([], dependencies=tmp_path / "bad")
