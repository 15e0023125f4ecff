"""The named choices of parts. There is one pipeline; a preset only says what goes into it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    summary: str
    latent: bool
    grammars: int  # in the product
    beam: float
    head_model: bool = False
    network: bool = False
    folds: int = 10
    without_families: tuple[str, ...] = ()
    max_features: int = 800_000


DEFAULT_PRESET = "classic"
PRESETS = {
    "pcfg": Preset("a parent-annotated PCFG; the quickest to train and the least accurate", False, 1, 9.0),
    "classic": Preset(
        "latent-variable grammars and a lexicalised model; needs no extra", True, 4, 9.0, head_model=True
    ),
    "neural": Preset(
        "adds a small span network; the most accurate and the fastest to parse, but the slowest to train, "
        "and needs the `train` extra",
        True,
        1,
        8.0,
        network=True,
    ),
}
