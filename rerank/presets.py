"""The named choices of parts. There is one pipeline; a preset only says what goes into it."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Preset:
    summary: str
    latent: bool = True
    grammars: int = 1  # in the product
    head_model: bool = False
    network: bool = False
    encoder: str | None = None  # the network's default, if it is built on a pretrained one
    tree_model: bool = False
    folds: int = 5
    without_families: tuple[str, ...] = ()
    max_features: int = 800_000


DEFAULT_PRESET = "classic"
PRESETS = {
    "pcfg": Preset("a parent-annotated PCFG; the quickest to train and the least accurate", latent=False),
    "classic": Preset(
        "latent-variable grammars and a lexicalised model; accurate, and trains without torch",
        grammars=4,
        head_model=True,
    ),
    "neural": Preset(
        "one grammar steered by a small network; the fastest to parse and more accurate than classic, "
        "but slower to train, and needs the `train` extra",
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
PRESETS["transformer"] = replace(
    PRESETS["neural"],
    summary="one grammar steered by a pretrained encoder such as RoBERTa; the most accurate, but large "
    "and slow, and needs the `train` extra",
    encoder="FacebookAI/roberta-base",
)
