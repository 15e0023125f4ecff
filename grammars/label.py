"""Makes the model-labelled trees that a small model learns from, in pieces, so that a stopped run goes on."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from inspect import getsource
from pathlib import Path

from tqdm import tqdm

import rerank
from rerank.base.errors import InputError
from rerank.base.outputs import atomic_output
from rerank.formats.lists import read_lists
from rerank.grammars import everyday
from rerank.grammars.held_out import HeldOut
from rerank.grammars.verb_forms import VerbForms
from rerank.output.records import Selection
from rerank.output.writers import WRITERS
from rerank.text.sentence import Sentence
from rerank.training.checkpoints import fingerprint
from rerank.training.labelling import KEPT_PARSES
from rerank.trees.brackets import write_tree
from rerank.trees.flat import FlatTree

SENTENCES_A_PIECE = 5000


def label(
    teacher: rerank.Parser, sentences: Sequence[list[str]], folder: Path, jobs: int | None
) -> list[Path]:
    """A piece is our JSON. Pieces of another teacher or another text are never mixed with these."""
    run = hashlib.sha256(teacher.reranker.column_weights.tobytes())  # they depend on all its other parts
    writer, pieces = WRITERS["json"], []
    folder.mkdir(parents=True, exist_ok=True)
    for number, start in enumerate(tqdm(range(0, len(sentences), SENTENCES_A_PIECE), disable=None)):
        some = sorted(sentences[start : start + SENTENCES_A_PIECE], key=len)  # like lengths batch well
        run.update(repr(some).encode())
        pieces.append(path := folder / f"{number:04}.{run.hexdigest()[:12]}.jsonl.gz")
        if not path.exists():
            if any(folder.glob(f"{number:04}.*")):
                raise InputError(f"{folder}: it holds the labels of another teacher or text; move it away")
            results = teacher.parse_many(map(Sentence.of, some), jobs, n=KEPT_PARSES)
            with atomic_output(path) as stream:
                writer.write([writer.records(list(results), Selection(KEPT_PARSES))], stream)
    return pieces


def everyday_pieces(
    treebank: Sequence[FlatTree], pieces: Sequence[Path], verbs: VerbForms, held_out: HeldOut, folder: Path
) -> list[Path]:
    """A file from the treebank and one from each labelled piece, each holding lists of one tree."""

    def rewritten(name: str, seed: int, trees: Callable[[], Iterable[FlatTree]]) -> Path:
        if not (path := folder / f"{name}.{rules}.mrg.gz").exists():
            made = everyday.Rewriter(verbs, seed)(trees())
            new = (tree for tree in made if not held_out.resembles(tree.words))
            with atomic_output(path) as stream:
                stream.writelines(write_tree(tree) + "\n\n" for tree in new)
        return path

    rules = fingerprint(getsource(everyday), [treebank])[:12]  # so that a change makes the files anew
    folder.mkdir(parents=True, exist_ok=True)
    return [rewritten("treebank", 0, lambda: treebank)] + [
        rewritten(piece.name.removesuffix(".jsonl.gz"), seed, partial(_winners, piece))
        for seed, piece in enumerate(pieces, 1)
    ]


def _winners(piece: Path) -> Iterable[FlatTree]:
    return (record.nbest[0] for record in read_lists(piece) if record.nbest and record.status == "ok")
