"""Fetches a pretrained encoder, and refuses one that could not be trained and exported."""

import io
import logging
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from huggingface_hub.utils import are_progress_bars_disabled

from rerank.base.errors import InputError
from rerank.neural.pretrained.blueprint import Blueprint, digest
from rerank.neural.pretrained.pieces import PieceCutter
from rerank.neural.pretrained.public_weights import PublicWeights
from rerank.neural.runtime import Graph
from rerank.neural.training.adapters import UNUSED, linear_layers
from rerank.neural.training.skeleton import blueprint_of, tensors_of

WIDEST_WINDOW = 256  # pieces; attention's cost grows with the square, and syntax seldom reaches so far
RESERVED_POSITIONS = 2  # by RoBERTa


class Pretrained(NamedTuple):
    cutter: PieceCutter
    model: Any
    blueprint: Blueprint
    weights: PublicWeights | None = None  # where parsing finds them, if the model file is not to hold them

    def checksum(self) -> int:
        settings = sorted(self.blueprint.sources.values()), self.weights and self.weights.name
        return zlib.crc32(self.cutter.state()["tokenizer"], zlib.crc32(repr(settings).encode()))

    def graph(self, blueprint: Blueprint) -> Graph:
        return Graph(blueprint.build(tensors_of(self.model).__getitem__))


def load_pretrained(name: str, adapters_only: bool = False) -> Pretrained:
    """`name` is a folder or a model on the Hugging Face hub. No code that comes with it is run."""
    is_folder = Path(name).is_dir()
    if is_folder and not Path(name, "config.json").is_file():
        raise InputError(f"{name}: this folder holds no encoder: it has no config.json")
    try:
        with _quiet():
            pretrained = _exported(*_load(name))
    except Exception as error:  # three libraries, whose exceptions share no narrower base
        cause = " ".join(str(error).strip().partition("\n")[0].split()) or type(error).__name__
        if not is_folder and isinstance(error, OSError | ConnectionError):
            raise InputError(
                f"{name}: no such folder, and no such encoder can be downloaded: {cause}"
            ) from None
        raise InputError(f"{name}: not an encoder that rerank can use: {cause}") from None
    if not adapters_only:
        return pretrained
    weights = PublicWeights.named(name)
    weights.open([source for source, _ in pretrained.blueprint.sources.values()])  # as parsing will
    return pretrained._replace(weights=weights)


def _load(name: str) -> tuple[PieceCutter, Any]:
    config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    begin, end, unknown = tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.unk_token_id
    if config.is_encoder_decoder or None in (begin, end, unknown):
        raise ValueError(f"it is a {config.model_type} model, and one like BERT or RoBERTa is needed")
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # transformers makes up an empty one
        raise ValueError("its tokenizer's files are missing")
    model, report = transformers.AutoModel.from_pretrained(
        name,
        config=config,
        attn_implementation="eager",  # the faster to train on a processor
        dtype=torch.float32,
        output_loading_info=True,
        trust_remote_code=False,
    )
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith(UNUSED)):
        raise ValueError(f"its weights lack {missing[0]}")
    if len(tokenizer) > len(model.get_input_embeddings().weight):
        raise ValueError("its tokenizer has more pieces than its weights")
    width = min(WIDEST_WINDOW, config.max_position_embeddings - RESERVED_POSITIONS)
    return PieceCutter(tokenizer.backend_tokenizer.to_str(), begin, end, unknown, width), model


def _exported(cutter: PieceCutter, model: Any) -> Pretrained:
    """Better to fail now than after hours of training."""
    try:
        pretrained = Pretrained(cutter, model, blueprint_of(model))
        pretrained.graph(pretrained.blueprint)(pieces=cutter(["A", "test"]).pieces)
    except Exception as error:
        raise ValueError("it cannot be exported to ONNX") from error
    placed = {source for source, _ in pretrained.blueprint.sources.values()}
    for name, layer in linear_layers(model):
        if digest(layer.weight.detach().numpy()) not in placed:
            raise ValueError(f"its layer {name} does not keep its weights in ONNX, so it cannot be adapted")
    return pretrained


@contextmanager
def _quiet() -> Iterator[None]:
    """The libraries' reports and retries would bury our one line."""
    logging_off, bars_off = logging.root.manager.disable, are_progress_bars_disabled()
    logging.disable(logging.ERROR)
    ignored = io.StringIO()
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stdout(ignored), redirect_stderr(ignored):
            transformers.logging.disable_progress_bar()
            yield
    finally:
        logging.disable(logging_off)
        if not bars_off:
            transformers.logging.enable_progress_bar()
