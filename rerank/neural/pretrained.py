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
from onnx import ModelProto

from rerank.base.errors import InputError
from rerank.neural.integer_weights import with_integer_weights
from rerank.neural.pieces import PieceCutter

WIDEST_WINDOW = 256  # pieces; attention's cost grows with the square, and syntax seldom reaches so far
RESERVED_POSITIONS = 2  # by RoBERTa


class Pretrained(NamedTuple):
    cutter: PieceCutter
    model: Any

    def checksum(self) -> int:
        total = zlib.crc32(
            self.cutter.state()["tokenizer"], zlib.crc32(self.model.config.to_json_string().encode())
        )
        for name, weights in self.model.named_parameters():
            if not _is_unused(name):
                total = zlib.crc32(weights.detach().contiguous().numpy(), total)
        return total


def load_pretrained(name: str) -> Pretrained:
    """`name` is a folder or a model on the Hugging Face hub. No code that comes with it is run."""
    is_folder = Path(name).is_dir()
    if is_folder and not Path(name, "config.json").is_file():
        raise InputError(f"{name}: this folder holds no encoder: it has no config.json")
    try:
        with _quiet():
            pretrained = _load(name)
            _try_export(pretrained)
    except Exception as error:  # three libraries, whose exceptions share no narrower base
        cause = " ".join(str(error).strip().partition("\n")[0].split()) or type(error).__name__
        if not is_folder and isinstance(error, OSError | ConnectionError):
            raise InputError(
                f"{name}: no such folder, and no such encoder can be downloaded: {cause}"
            ) from None
        raise InputError(f"{name}: not an encoder that rerank can use: {cause}") from None
    return pretrained


def _load(name: str) -> Pretrained:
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
    if missing := sorted(key for key in report["missing_keys"] if not _is_unused(key)):
        raise ValueError(f"its weights lack {missing[0]}")
    if len(tokenizer) > len(model.get_input_embeddings().weight):
        raise ValueError("its tokenizer has more pieces than its weights")
    width = min(WIDEST_WINDOW, config.max_position_embeddings - RESERVED_POSITIONS)
    return Pretrained(PieceCutter(tokenizer.backend_tokenizer.to_str(), begin, end, unknown, width), model)


def _try_export(pretrained: Pretrained) -> None:
    """Better to fail now than after hours of training."""
    try:
        with_integer_weights(as_onnx(pretrained.model))(pieces=pretrained.cutter(["A", "test"]).pieces)
    except Exception as error:
        raise ValueError("it cannot be exported to ONNX") from error


def _is_unused(weights: str) -> bool:
    return weights.startswith("pooler.")


class _LastLayer(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, pieces: torch.Tensor) -> torch.Tensor:
        return self.model(input_ids=pieces).last_hidden_state


def as_onnx(model: Any) -> ModelProto:
    """pieces (windows, width) -> vectors (windows, width, size), in float32."""
    any_size = torch.export.Dim.DYNAMIC
    with _quiet():
        program = torch.onnx.export(
            _LastLayer(model).eval(),
            (torch.full((2, 5), 4, device=model.device),),
            input_names=["pieces"],
            dynamic_shapes=({0: any_size, 1: any_size},),
            dynamo=True,
            verbose=False,
        )
    assert program
    return program.model_proto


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
