"""Where the latent first stage spends time and loses accuracy, and what its parts give. Use dev trees."""

import argparse
import cProfile
import pstats
import re
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from measuring import print_table

import rerank
from rerank.grammar.backbone import Backbone
from rerank.grammar.counts import Corpus
from rerank.grammar.lexicon import Lexicon
from rerank.presets import PRESETS
from rerank.scoring.brackets import candidate_counts, f1
from rerank.search.first_stage import FirstStage
from rerank.training.grammars import Plan, first_stage_f1
from rerank.training.treebank import spelled
from rerank.treebanks.sources import load_trees

PASSES = {
    "look_up": "lexicon",
    "open_steps": "chart of the unannotated grammar",
    "build_forests": "building the forest",
    "_refine": "projection, grammars and pruning",
    "k_best": "k-best",
    "_columns": "scoring the candidates",
    "unbinarise": "writing the trees",
}
BEAMS = (7, 8, 9, 10, 11, 13, 15)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("model", help="a classic model")
    options.add_argument("dev")
    options.add_argument("--stride", type=int, default=3, help="use one dev tree in so many")
    options.add_argument("--chart", type=Path, help="draw F1 against speed as the beam varies")
    options.add_argument("--train", help="also train a grammar on each lexicon, cycle by cycle")
    args = options.parse_args()
    dev = list(map(spelled, load_trees(args.dev)))
    sample, stage = dev[:: args.stride], rerank.load(args.model).proposer.first_stage
    header = ["F1", "oracle of 50", "ms a sentence"]
    measure(stage, sample)

    profile = cProfile.Profile()
    profile.runcall(measure, stage, sample)
    spent = {
        name: row.cumtime for name, row in pstats.Stats(profile).get_stats_profile().func_profiles.items()
    }
    print_table(
        ["Pass", "ms a sentence"],
        ([title, spent[name] * 1000 / len(sample)] for name, title in PASSES.items()),
    )

    variants = {"default": stage}
    for name in ("tags", "steps", "edges", "coarser", "finest"):
        margins = stage.margins._replace(**{name: getattr(stage.margins, name) + 4})
        variants[f"{name} 4 wider"] = replace(stage, margins=margins)
    print_table(
        ["Pruning", *header], ([name, *measure(variant, sample)] for name, variant in variants.items())
    )

    sizes = range(1, len(stage.grammars) + 1)
    rows = [
        [f"{k} in the search", *measure(replace(stage, grammars=stage.grammars[:k]), sample)] for k in sizes
    ]
    rows.append([f"1 in the search, {sizes[-1]} on its list", *on_the_list(stage, sample)])
    print_table(["Grammars", *header], rows)

    curve = [[beam, *measure(replace(stage, beam=float(beam)), sample)] for beam in BEAMS]
    print_table(["Beam", *header], curve)
    if args.chart:
        draw(curve, args.chart)
    if args.train:
        lexicons(list(map(spelled, load_trees(args.train))), dev)


def measure(stage: FirstStage, trees: list) -> tuple[float, float, float]:
    started = time.process_time()
    lists = [stage.nbest(tree.words, 50) or stage.fallback(tree.words) for tree in trees]
    ms = (time.process_time() - started) * 1000 / len(trees)
    counts = list(map(candidate_counts, trees, lists))
    return float(f1(sum(c[0] for c in counts))), float(f1(sum(c[f1(c).argmax()] for c in counts))), ms


def on_the_list(stage: FirstStage, trees: list) -> tuple[float, None, None]:
    """The other use of a product: its grammars only add log probabilities to one grammar's list."""
    single, total = replace(stage, grammars=stage.grammars[:1]), 0
    for tree in trees:
        nbest = single.nbest(tree.words, 50)
        product = sum(column for name, column in stage.scores_of(nbest).items() if name.startswith("logprob"))
        total += candidate_counts(tree, nbest)[product.argmax()]
    return float(f1(total)), None, None


class BerkeleySignatures(Lexicon):
    """One class for each word: the Berkeley parser's English signature (Petrov et al. 2006)."""

    def classes(self, key: str) -> list[str]:
        word, capitals = key[2:], sum(map(str.isupper, key))
        has_digit, lower = any(map(str.isdigit, word)), word.lower()
        if key[1] == "^" and capitals == 1:
            case = "INITC KNOWNLC" if self.entries(f"= {lower}").stop else "INITC"
        else:
            case = "CAPS" if capitals and not word[0].islower() else "LC" * any(map(str.islower, word))
        ending = re.search("(?<=.[^siu])s$", lower)
        if not lower.endswith("s") and len(word) > 4 and "-" not in word and not (has_digit and capitals):
            ending = re.search("(ed|ing|ion|er|est|ly|ity|y|al)$", lower)
        return ["", f"UNK {case} {has_digit} {'-' in word} {ending and ending[0]}"]


def lexicons(training: list, dev: list) -> None:
    plan = Plan(training, Backbone.of(training), PRESETS["classic"], seed=0)
    known, rows = {word for tree in training for word in tree.words}, []
    for name, kind in (("learned classes", Lexicon), ("Berkeley's signatures", BerkeleySignatures)):
        spent, started = 0.0, time.process_time()
        corpus = Corpus(training, plan.backbone, kind.train(training, plan.backbone.tags))
        for cycle, refinement in enumerate(islice(plan.refinements(corpus, 0, 1), 6), 1):
            spent += time.process_time() - started
            if cycle >= 4:
                stage = plan.stage(corpus, refinement)
                tags = ((tree, stage.nbest(tree.words, 1)[0].tags) for tree in dev)
                hits = [
                    a == b
                    for t, own in tags
                    for w, a, b in zip(t.words, t.tags, own, strict=True)
                    if w not in known
                ]
                rows.append(
                    [name, cycle, first_stage_f1(stage, dev), 100 * float(np.mean(hits)), round(spent)]
                )
            started = time.process_time()
    print_table(
        ["Lexicon", "cycles", "F1, one grammar", "tags of unknown words", "CPU seconds to train"], rows
    )


def draw(curve: list, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5.6, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.plot([1000 / row[3] for row in curve], [row[1] for row in curve], "o-")
    for beam, score, _, ms in curve:
        axes.annotate(str(beam), (1000 / ms, score), (4, 4), textcoords="offset points")
    axes.set(
        xlabel="50-best lists a second, one core", ylabel="first-stage F1 on dev", title="classic, by --beam"
    )
    axes.grid(alpha=0.3)
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    main()
