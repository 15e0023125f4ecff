"""The named choices of parts. There is one pipeline; a preset only says what goes into it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    summary: str
    latent: bool = True
    grammars: int = 1  # in the product
    head_model: bool = False
    network: bool = False
    folds: int = 5
    without_families: tuple[str, ...] = ()
    max_features: int = 800_000


DEFAULT_PRESET = "classic"
PRESETS = {
    "pcfg": Preset("a parent-annotated PCFG; the quickest to train and the least accurate", latent=False),
    "classic": Preset(
        "latent-variable grammars and a lexicalised model; accurate, and needs no extra",
        grammars=4,
        head_model=True,
    ),
    "neural": Preset(
        "one grammar steered by a small network; the most accurate and the fastest to parse, "
        "but the slowest to train, and needs the `train` extra",
        head_model=True,
        network=True,
        # These take a third of the features' time, for 0.1 F1.
        without_families=(
            "bigram_trees",
            "trigram_trees",
            "head_trees",
            "syntactic_heads",
            "lexical_rules",
            "lexical_ngrams",
            "sisters",
        ),
        max_features=300_000,
    ),
}
