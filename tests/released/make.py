"""Saves a tiny model of every kind, with its parses: `python make.py FOLDER`.

Run it once for each released format version, with that release and its `tests` folder on PYTHONPATH.
"""

import json
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

from tiny_encoder import save_tiny_encoder
from toy_english import toy_treebank
from toy_parsers import quick_training

import rerank
from rerank.training import train_on_lists

NARROW = {
    "modules": dict.fromkeys(("FORM_SIZE", "CLUE_SIZE", "LSTM_SIZE", "SPAN_SIZE", "CHAIN_SIZE"), 16),
    "piece_module": {"TOP_SIZE": 16},
    "tree_module": {"EMBEDDING_SIZE": 16, "LSTM_SIZE": 16},
    "training": {"BATCH_PIECES": (60, 60)},
}
TEXTS = [
    "I ate pizza with cheese.",
    "Kim saw the old dogs and cats in Oslo.",
    'We opened a "quince" (the gate) slowly?',
]


def models(scratch):
    trees = toy_treebank(100)
    for module, sizes in NARROW.items():
        patch.multiple(f"rerank.neural.{module}", **sizes).start()
    settings = {
        "pcfg": {"preset": "pcfg"},
        "classic": {"preset": "classic"},
        "neural": {"preset": "neural", "epochs": 10},
        "transformer": {
            "preset": "transformer",
            "epochs": 10,
            "encoder": save_tiny_encoder(scratch / "tiny"),
        },
        "tree-model": {"preset": "pcfg", "tree_model": True},
    }
    with quick_training():
        made = {name: rerank.train(trees, jobs=1, **options) for name, options in settings.items()}
    gold = toy_treebank(100, seed=1)
    (scratch / "lists").write_text("".join(first_stage_list(made["pcfg"], tree.words) for tree in gold))
    return made | {"reranker-alone": train_on_lists(gold, scratch / "lists", jobs=1)}


def first_stage_list(parser, sentence):
    parses = parser.parse(sentence, n=5, first_stage=True).parses
    return json.dumps({"parses": [{"tree": str(parse), "logprob": parse.logprob} for parse in parses]}) + "\n"


def main(folder):
    with tempfile.TemporaryDirectory() as scratch:
        made = models(Path(scratch))
    lists = {text: [str(parse) for parse in made["pcfg"].parse(text, n=4).parses] for text in TEXTS}
    for name, parser in made.items():
        parser.save(folder / f"{name}.model")
        records = []
        for text, trees in lists.items():
            results = {"reranked": parser.rerank(trees)} | (
                {"parsed": parser.parse(text, n=3)} if parser.proposer else {}
            )
            numbers = {
                way: {str(parse): [parse.score, parse.probability] for parse in result.parses}
                for way, result in results.items()
            }
            records.append({"text": text} | numbers)
        (folder / f"{name}.json").write_text(
            json.dumps({"card": parser.card, "records": records}, indent=1) + "\n"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
