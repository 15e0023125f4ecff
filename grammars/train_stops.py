"""Trains the model of sentence ends, and writes it into the package as `text/stops.json.gz`."""

import argparse
import lzma
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import Path

from rerank.base.files import open_text
from rerank.grammars.stop_examples import Passage, Variations, passages, typed
from rerank.grammars.word_statistics import word_statistics
from rerank.learn.labels import LabelEncoder
from rerank.learn.loglinear import fit_loglinear
from rerank.text.conventions import Conventions
from rerank.text.spelling import spell
from rerank.text.stop_features import Stop
from rerank.text.stops import ask, is_candidate
from rerank.text.word_kinds import Knowledge
from rerank.text.words import cut_run
from rerank.treebanks.sources import load_trees

EDITED_TEXT = ("wikipedia", "fiction", "biomedical")
TREEBANKS = ("masc", "masc-more/train.mrg.gz", "gum", "craft/train.mrg.gz")
VARIATIONS = 18_000
WEB_REPEATS = 2  # EWT alone has its real spacing
FEWEST_USES, L2, SMALLEST_WEIGHT = 3, 1.0, 0.03
Example = tuple[list[str], bool]


def examples(passage: Passage, known: Knowledge) -> Iterator[Example]:
    """The features of each mark that the rules leave open, and whether a sentence ends there."""
    conventions, tokens, offsets = Conventions(), [], []
    for run in re.finditer(r"\S+", " ".join(passage)):
        start = run.start()
        for token in [run[0]] if run[0].isalpha() else cut_run(run[0], conventions):
            tokens.append(token)
            offsets.append((start, start := start + len(token)))
    ends, first = {size - 1 for size in accumulate(len(sentence) + 1 for sentence in passage)}, 0
    for at in range(len(tokens)):
        if is_candidate(stop := Stop(tokens, offsets, first, at), known):
            question = ask(stop, conventions, known)
            if question.ends is None:
                is_end = any(end in ends for _, end in offsets[at : question.end])
                yield stop.features(question.end, question.kind, known), is_end
        if offsets[at][1] in ends:
            first = at + 1


def web_paragraphs(path: Path) -> Iterator[Passage]:
    with open_text(path) as stream:
        return (re.findall(r"^# text = (.*)", part, re.MULTILINE) for part in stream.read().split("# newpar"))


def fitted(lessons: Iterable[Example]) -> dict[str, float]:
    features, answers = zip(*lessons, strict=True)
    encoder = LabelEncoder(features, (False, True), FEWEST_USES)
    weights = fit_loglinear(encoder.groups(features, answers), L2).reshape(-1, 2)
    leads = dict(zip(encoder.features, (weights[:, 1] - weights[:, 0]).round(2).tolist(), strict=True))
    return {str(name): lead for name, lead in leads.items() if abs(lead) >= SMALLEST_WEIGHT}


def treebank_sentences(treebanks: Path) -> list[str]:
    """Those that end in a mark, since after a heading the next sentence would start a line."""
    sentences = [typed(spell(tree.words)) for tree in load_trees([treebanks / name for name in TREEBANKS])]
    sound = (text for text in sentences if not re.search(r"\? ?\w", text))  # MASC has ? for lost characters
    return [text for text in sound if re.search(r"""[.?!]["')]*$""", text) and text.isascii()]


def train(known: Knowledge, sentences: list[str], treebanks: Path) -> None:
    known.save()  # the tokeniser looks words up there
    variations = Variations(sentences, known)
    material = list(passages(sentences))
    material += list(web_paragraphs(treebanks / "ewt/train.conllu.gz")) * WEB_REPEATS
    material += [variations.passage() for _ in range(VARIATIONS)]
    known.weights = fitted(example for passage in material for example in examples(passage, known))
    known.save()
    print(
        f"{len(known.capitals):,} words, {len(known.stopped):,} with a stop, {len(known.weights):,} weights"
    )


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--treebanks", type=Path, required=True, help="as for rebuild.py")
    options.add_argument("--text", type=Path, required=True, help="as for label.py")
    args = options.parse_args()
    text = "\n".join(
        lzma.decompress((args.text / f"{name}.txt.xz").read_bytes()).decode() for name in EDITED_TEXT
    )
    train(word_statistics(text), treebank_sentences(args.treebanks), args.treebanks)


if __name__ == "__main__":
    main()
