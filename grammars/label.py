"""Has a teacher label text for a small model, a piece at a time. Run it again to go on after a stop."""

import argparse
import hashlib
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

import rerank
from rerank.base.errors import InputError
from rerank.base.outputs import atomic_output
from rerank.grammars.sources import Sources
from rerank.grammars.unlabelled_text import biomedical_text, english_text
from rerank.output.records import Selection
from rerank.output.writers import WRITERS
from rerank.text.sentence import Sentence
from rerank.training.labelling import KEPT_PARSES

SENTENCES_A_PIECE = 5000


def label(teacher: rerank.Parser, sentences: Sequence[list[str]], folder: Path, jobs: int | None) -> None:
    """A piece is our JSON. Pieces of another teacher or another text are never mixed with these."""
    run = hashlib.sha256(teacher.reranker.column_weights.tobytes())  # they depend on all its other parts
    writer = WRITERS["json"]
    folder.mkdir(parents=True, exist_ok=True)
    for number, start in enumerate(tqdm(range(0, len(sentences), SENTENCES_A_PIECE), disable=None)):
        some = sorted(sentences[start : start + SENTENCES_A_PIECE], key=len)  # like lengths batch well
        run.update(repr(some).encode())
        path = folder / f"{number:04}.{run.hexdigest()[:12]}.jsonl.gz"
        if not path.exists():
            if any(folder.glob(f"{number:04}.*")):
                raise InputError(f"{folder}: it holds the labels of another teacher or text; move it away")
            results = teacher.parse_many(map(Sentence.of, some), jobs, n=KEPT_PARSES)
            with atomic_output(path) as stream:
                writer.write([writer.records(list(results), Selection(KEPT_PARSES))], stream)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("student", choices=("english", "biomedical"))
    options.add_argument("--teacher", required=True, help="a model file or a shipped name")
    options.add_argument("--text", type=Path, required=True, help="a folder of NAME.txt.xz files")
    Sources.add_arguments(options)
    options.add_argument("-j", "--jobs", type=int, help="cores to use (default: all)")
    args = options.parse_args()
    teacher, held_out = rerank.load(args.teacher), Sources(args.treebanks, args.corpora, args.work).held_out
    if args.student == "english":
        sentences = english_text(args.text, args.corpora, teacher.tokeniser, held_out)
    else:
        sentences = biomedical_text(args.text, teacher.tokeniser, held_out)
    print(f"{len(sentences):,} sentences, {sum(map(len, sentences)):,} tokens", flush=True)
    label(teacher, sentences, args.work / f"{args.student}-labels", args.jobs)


if __name__ == "__main__":
    main()
