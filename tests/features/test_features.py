import random
from collections import Counter

import numpy as np
import pytest

from rerank.features.atoms import stable_hash
from rerank.features.differences import factorised, telling_features
from rerank.features.extraction import extract, feature_names
from rerank.features.families import FAMILIES, GROUPS
from rerank.features.index import FeatureIndex
from rerank.features.nodes import ReadableNodes
from rerank.features.support import supported
from rerank.trees.brackets import read_tree
from rerank.trees.flat import NBest

DOGS = "(TOP (NP (DT The) (NNS dogs)))"
EAT = "(TOP (VP (VB Eat) (NP (NN pie))))"
SIT = "(TOP (VP (VB sit) (PP (IN on) (NP (NNS mats)))))"
CLAUSE = "(TOP (S (NP (PRP We)) (VP (MD can) (VP (VB go))) (. .)))"
PETS = "(TOP (NP (NP (JJ old) (NNS dogs)) (CC and) (NP (JJ old) (JJ fat) (NNS cats))))"
INSIDE = "(TOP (DT a) (DT b) (NP (NN c) (NN d) (NNS e)) (IN f) (RB g))"


def windows(title, a, b, c, d, e, f, g):
    """For a phrase over c d e."""
    shown = f"{b} [...]|[{c} ...]|[... {e}]|[...] {f}|{a} {b} [...]|{b} [{c} ...]|[{c} {d} ...]|[... {d} {e}]"
    shown += f"|[... {e}] {f}|[...] {f} {g}|[{c} ... {e}]|{b} [...] {f}|{b} [... {e}]|[{c} ...] {f}"
    return "".join(f"{title}: {window}\n" for window in shown.split("|"))


TAGS = ["DT", "DT", "NN", "NN", "NNS", "IN", "RB"]

# family: (tree, every feature that it fires there)
EXPECTED = {
    "word_edges": (
        INSIDE,
        windows("words around NP", *"abcdefg") + windows("words around NP of length 3+", *"abcdefg"),
    ),
    "edges": (INSIDE, windows("tags around NP", *TAGS) + windows("tags around NP of length 3+", *TAGS)),
    "shape_edges": (
        "(TOP (CD 12) (DT The) (NP (NN BMP2) (HYPH -) (NNS mutants)) (NN mRNA) (. .))",
        windows("shapes around NP", "0", "Aa", "A0", "-", "a", "aA", ".")
        + """shapes around NP: Aa [A0 ... a] aA
        suffixes around NP: the [...]
        suffixes around NP: [mp2 ...]
        suffixes around NP: [... nts]
        suffixes around NP: [...] rna""",
    ),
    "paired_brackets": (
        "(TOP (PRN (-LRB- -LRB-) (NP (NN a) (-RRB- -RRB-))))",
        """phrase with an unpaired closing bracket
        NP with an unpaired closing bracket""",
    ),
    "heavy": (
        "(TOP (NP (NN a) (NN b) (, ,)) (: ;) (NN c))",
        """NP of length 3+, 2+ words from the end, ends in , before ;
        NP of 3+ words""",
    ),
    "rules": (
        "(TOP (NP (NP (NN a)) (CC or) (NP (NP (NN b)))))",
        """rule TOP -> NP
        rule TOP -> NP, not embedded
        rule NP -> NP CC NP
        rule NP -> NP CC NP, not embedded
        rule NP -> NN
        rule NP -> NN, not embedded
        rule NP -> NN as conjunct NP
        rule NP -> NP
        rule NP -> NP, not embedded
        rule NP -> NP as last conjunct NP
        rule NP -> NN
        rule NP -> NN, embedded
        rule NP -> NN as adjoined NP""",
    ),
    "rule_ancestors": (
        EAT,
        """rule TOP -> VP under (none)
        rule TOP -> VP under (none) under (none)
        rule VP -> VB NP under TOP
        rule VP -> VB NP under TOP under (none)
        rule NP -> NN under VP
        rule NP -> NN under VP under TOP""",
    ),
    "ngrams": (
        "(TOP (NN a) (. .))",
        """child NN up to the head of TOP under (none)
        child . after the head of TOP under (none)
        children (none) NN up to the head of TOP under (none), not embedded
        children NN . after the head of TOP under (none), not embedded
        children . (none) after the head of TOP under (none), not embedded
        children (none) NN . after the head of TOP
        children NN . (none) after the head of TOP
        children (none) NN . after the head of TOP under (none), not embedded
        children NN . (none) after the head of TOP under (none), not embedded""",
    ),
    "right_branch": (CLAUSE, "phrase on the rightmost branch\n" * 4 + "phrase off the rightmost branch"),
    "lexical_rules": (
        DOGS,
        """rule NP -> DT NNS headed by DT/the
        rule NP -> DT NNS about a NNS
        rule NP -> DT NNS about dogs
        rule with words NP -> DT/the NNS
        rule with words NP -> DT/the NNS headed by the""",
    ),
    "lexical_ngrams": (
        DOGS,
        """children (none) DT up to the head of NP about dogs
        children DT NNS up to the head of NP about dogs
        children NNS (none) after the head of NP about dogs
        children with words (none) DT/the up to the head of NP
        children with words DT/the NNS up to the head of NP""",
    ),
    "sisters": (
        "(TOP (VP (VB Eat) (NP (DT the) (NN pie))))",
        """VB NP in VP meet after eat
        VB NP in VP meet before the
        VB NP in VP of lengths 1+ and 2+
        VB NP in VP with head tags VB and DT
        VB NP in VP with heads VB and the""",
    ),
    "word_ancestors": (
        EAT,
        """word VB/eat
        word VB/eat under VP
        word VB/eat under VP under TOP
        word NN/pie
        word NN/pie under NP
        word NN/pie under NP under VP""",
    ),
    "word_projections": (
        CLAUSE,
        """word we projects to NP under S
        word can projects to MD under VP
        word go projects to S under TOP""",
    ),
    "word_shapes": (
        DOGS,
        """DT of shape Aa under NP
        DT with suffix the under NP
        DT after the word (none)
        DT before the word dogs
        NNS of shape a under NP
        NNS with suffix ogs under NP
        NNS after the word the
        NNS before the word (none)""",
    ),
    "head_trees": (
        "(TOP (VP (MD can) (VP (VB go))))",
        """syntactic spine (VP (none) MD VP)
        syntactic spine (VP (none) VB (none))
        semantic spine (VP MD (VP (none) VB (none)) (none))
        semantic spine (VP MD (VP (none) VB (none)) (none)) of go""",
    ),
    "bigram_trees": (
        "(TOP (S (NP (PRP We)) (VP (VBP go))))",
        """fragment PRP NP] <S> [VP VBP
        fragment PRP NP] <S> [VP VBP from we
        fragment PRP NP] <S> [VP VBP to go
        fragment PRP NP] <S> [VP VBP over we go""",
    ),
    "trigram_trees": (SIT, "fragment VB <VP> [PP IN/on <PP> [NP NNS"),
    "noun_compounds": (
        "(TOP (NP (NML (NN Wnt)) (NNS genes)))",
        """words wnt] genes
        words wnt] ...
        words ...] genes
        shapes Aa NML] <NP> a
        suffixes wnt] nes""",
    ),
    "syntactic_heads": (
        DOGS,
        """DT depends on (none)
        DT/the depends on (none)/(none)
        DT depends on (none) on (none)
        NNS depends on DT
        NNS/dogs depends on DT/the
        NNS depends on DT on (none)""",
    ),
    "head_pairs": (
        "(TOP (VP (VB Eat) (NP (NN pie) (CC or) (NN jam))))",
        """eat modifies (none)
        VB/eat modifies (none)/(none)
        pie modifies eat
        NN/pie modifies VB/eat
        or modifies jam
        CC/or modifies NN/jam
        jam modifies eat
        NN/jam modifies VB/eat""",
    ),
    "attachments": (
        EAT,
        """VP in TOP after its head: eat on (none)
        VP in TOP after its head: VB on the word (none)
        VP in TOP after its head: eat on the suffix (none)
        VP in TOP after its head: VB on (none), 1+ words away
        VP in TOP after its head: eat, 1+ words away
        NP in VP after its head: pie on VB
        NP in VP after its head: NN on the word eat
        NP in VP after its head: pie on the suffix eat
        NP in VP after its head: NN on VB, 1+ words away
        NP in VP after its head: pie, 1+ words away""",
    ),
    "prepositions": (
        SIT,
        """attachment sit on mats
        attachment to a VB: on mats
        attachment sit on a NNS
        attachment sit on the shape a""",
    ),
    "conjunct_lengths": (PETS, "last conjunct is +1 words longer than the one before"),
    "conjunct_parallelism": (
        PETS,
        "conjuncts agree to depth 1\n" + "".join(f"conjuncts differ within depth {d}\n" for d in range(2, 6)),
    ),
    "conjunct_words": (
        PETS,
        """conjoined heads dogs and cats
        conjoined suffixes ogs and ats
        conjoined shapes a and a
        conjuncts NP and NP in NP with head tags NNS and NNS
        conjuncts NP and NP in NP of lengths 2+ and 3+
        conjuncts' heads share the shape a and the tag
        conjuncts NP and NP in NP: heads share the shape a and the tag
        conjuncts NP and NP in NP: first words share the word and the tag
        conjuncts NP and NP in NP: last words share the shape a and the tag
        conjuncts' heads share the shape a and the tag and their first words the word and the tag""",
    ),
    "conjunct_echoes": (
        PETS,
        """second conjunct's start shares no spelling with the word before the first
        first conjunct's end shares no spelling with the word after the second
        conjuncts' starts share the word
        conjuncts' ends share the shape a
        conjuncts NP have the same punctuation
        conjuncts both hold the same JJ
        conjunct NP repeats 1+ words and adds 2+
        conjuncts NP and NP after (none)""",
    ),
}


def named_features(nbest, families=FAMILIES):
    """A Counter of names for each candidate, by the path that parsing takes."""
    parts = extract(nbest, families)
    names = feature_names(nbest, families, (), parts, np.arange(len(parts.hashes)))
    counts = [Counter() for _ in range(len(nbest))]
    for candidate, part in parts.uses.tolist():
        counts[candidate].update(names[parts.bounds[part] : parts.bounds[part + 1]])
    return counts


def unshared_features(tree):
    """Every family at every node, with nothing remembered."""
    nodes, out = ReadableNodes(NBest.of([tree])), []
    for row in range(1, len(tree.nodes) + 1):
        for key, templates in GROUPS.items():
            for template in templates if key(nodes, nodes[row]) != 0 else ():
                template(nodes, nodes[row], out)
    return Counter(out)


def random_list(seed, size=12):
    """Each candidate is one small change to the first, which a key might fail to notice."""
    rng = random.Random(seed)
    words = rng.choices(["a", "b", "Cs", "and", ",", "-LRB-", "of"], k=1 + seed % 9)

    def build(start, end, changed, path=""):
        draw = random.Random(f"{seed} {path} {changed.get(path)}")
        if end - start == 1 and path and draw.random() < 0.7:
            return f"({draw.choice(['NN', 'NN', 'CC', 'IN', 'VB', 'DT', ','])} {words[start]})"
        paths.append(path)
        cuts = [start, *(cut for cut in range(start + 1, end) if draw.random() < 0.5), end]
        paths.extend(f"{path}/{cut}" for cut in cuts[:-1])
        children = [build(a, b, changed, f"{path}/{a}") for a, b in zip(cuts, cuts[1:], strict=False)]
        label = random.Random(f"{seed} {path} {changed.get(path + '!')}").choice(
            ["NP", "NP", "VP", "PP", "Z"]
        )
        return f"({label if path else 'TOP'} {' '.join(children)})"

    paths = []
    texts = [build(0, len(words), {})]
    texts += [build(0, len(words), {rng.choice(paths) + rng.choice(["", "!"]): k}) for k in range(size - 1)]
    return NBest.of([read_tree(text) for text in texts])


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_fires_exactly_these(family):
    tree, lines = EXPECTED[family]
    expected = Counter(line.strip() for line in lines.strip().splitlines())
    assert named_features(NBest.of([read_tree(tree)]), (family,)) == [expected]


def test_shared_work_equals_node_by_node_extraction():
    for seed in range(90):
        nbest = random_list(seed)
        assert named_features(nbest) == [unshared_features(tree) for tree in nbest], seed


def test_a_hash_has_one_name_whatever_the_list():
    names = {}
    for seed in range(20):
        nbest = random_list(seed)
        parts = extract(nbest, FAMILIES)
        found = feature_names(nbest, FAMILIES, (), parts, np.arange(len(parts.hashes)))
        assert all(names.setdefault(h, name) == name for h, name in zip(parts.hashes, found, strict=True))
    assert len(set(names.values())) > 0.99 * len(names)  # tags and words that are spelled alike are rare


def test_hashes_are_pinned():
    """Saved models depend on these. If they must change, raise the model file's version and retrain."""
    trees = [tree for tree, _ in EXPECTED.values()]
    hashes = np.concatenate([extract(NBest.of([read_tree(tree)]), FAMILIES).hashes for tree in trees])
    assert stable_hash("NP") == -2429375075824679432
    assert int(np.unique(hashes).sum()) == -5130812665904218520


def test_the_index_finds_known_hashes_and_no_others():
    rng = np.random.default_rng(0)
    crowded = np.arange(0, 40, 2) << 32
    for known in (
        np.zeros(0, np.int64),
        np.array([-1]),
        np.append(rng.integers(-(2**63), 2**63, 999), crowded),
    ):
        index = FeatureIndex.of(known)
        asked = np.concatenate((known, crowded + 2**32, [-1, 0], rng.integers(-(2**63), 2**63, 999)))
        column = {key: number for number, key in enumerate(index.keys.tolist())}
        assert index.columns(asked).tolist() == [
            column.get(h >> 32 & 2**32 - 1, len(index)) for h in asked.tolist()
        ]


@pytest.mark.parametrize("functions", [(), (lambda tree: {"height": tree.height() / 4, "always": 2},)])
def test_training_matrices_hold_the_differences_between_candidates(functions):
    for seed in range(20):
        nbest = random_list(seed, size=1 + seed % 7)
        parts = extract(nbest, FAMILIES, functions)
        index = FeatureIndex.of(parts.hashes)
        counts = index.matrix(parts, len(nbest)).toarray()
        telling = index.columns(telling_features(parts, len(nbest)))
        assert sorted(telling) == np.flatnonzero(np.ptp(counts, axis=0)).tolist()
        uses, features = (as_array(*block) for block in factorised(parts, len(nbest), index))
        product = uses @ features
        assert np.array_equal(product - product[0], counts - counts[0])


def as_array(indptr, indices, data, columns):
    array = np.zeros((len(indptr) - 1, columns))
    np.add.at(array, (np.repeat(np.arange(len(array)), np.diff(indptr)), indices), data)
    return array


def test_support_counts_sentences_while_its_table_grows():
    rng = np.random.default_rng(0)
    hashes = rng.integers(-(2**60), 2**60, 200_000) * 8
    present = rng.random((12, len(hashes))) < 0.35
    found = supported((hashes[row] for row in present), 5)
    assert np.array_equal(np.sort(found & ~7), np.sort(hashes[present.sum(axis=0) >= 5]))
