"""Splits NLTK's Wall Street Journal sample: `python wsj_sample.py corpora/treebank/combined FOLDER`."""

import sys
from pathlib import Path

from rerank.treebanks.reading import read_treebank
from rerank.trees.brackets import write_tree

FILES = {"train": range(1, 140), "dev": range(140, 160), "test": range(160, 200)}
MAX_WORDS = 100

source, target = map(Path, sys.argv[1:])
target.mkdir(parents=True, exist_ok=True)
for name, numbers in FILES.items():
    trees = [tree for number in numbers for tree in read_treebank(source / f"wsj_{number:04}.mrg")]
    lines = [write_tree(tree) + "\n" for tree in trees if len(tree.words) <= MAX_WORDS]
    (target / f"{name}.mrg").write_text("".join(lines), encoding="utf-8")
    print(name, len(lines))
