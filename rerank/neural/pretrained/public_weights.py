"""The weights of a public encoder, from the Hugging Face hub or from a folder that stands in for it."""

import errno
import logging
import os
import warnings
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rerank.base.errors import InputError
from rerank.neural.pretrained.blueprint import digest

FOLDER_VARIABLE = "RERANK_ENCODER"
WEIGHTS_FILE = "model.safetensors"
_DISK_FAULTS = (errno.EACCES, errno.EROFS, errno.ENOSPC, errno.ENOTDIR, errno.EDQUOT)


class PublicWeights(NamedTuple):
    name: str  # on the hub, or a folder's absolute path
    revision: str | None

    @classmethod
    def named(cls, name: str) -> "PublicWeights":
        """A folder, or the revision that training fetched, since its owner may later replace the weights."""
        if os.path.isdir(name):
            return cls(os.path.realpath(name), None)
        return cls(name, cls(name, None)._download().parent.name)

    def open(self, digests: Collection[str]) -> Callable[[str], np.ndarray]:
        """What gives the tensor for each of these digests. All of them are checked first."""
        from safetensors import SafetensorError, safe_open

        folder = os.environ.get(FOLDER_VARIABLE) or (self.name if os.path.isabs(self.name) else None)
        path = Path(folder, WEIGHTS_FILE) if folder else self._download()
        remedy = self._folder_remedy if folder else f"delete {path.resolve()} and run again"
        if not path.is_file():
            raise InputError(f"{path}: no such file: {remedy}")

        def read(tensor: str) -> np.ndarray:
            with safe_open(path, "numpy") as file:  # anew, so that the pages that were read are let go
                return file.get_tensor(tensor).astype(np.float32, copy=False)

        try:
            with safe_open(path, "numpy") as file:
                tensors = file.keys()
            by_digest = {digest(read(tensor)): tensor for tensor in tensors}
        except (SafetensorError, TypeError):
            raise InputError(f"{path}: the encoder's weights are cut short or damaged: {remedy}") from None
        except OSError as error:
            raise InputError(f"{path}: {error.strerror or error}") from None
        if not by_digest.keys() >= set(digests):
            raise InputError(f"{path}: these are not the weights that the model was trained on: {remedy}")
        return lambda wanted: read(by_digest[wanted])

    @property
    def _folder_remedy(self) -> str:
        return f"set {FOLDER_VARIABLE} to a folder that holds the {WEIGHTS_FILE} of {self.name}"

    def _download(self) -> Path:
        import huggingface_hub as hub

        cached = hub.try_to_load_from_cache(self.name, WEIGHTS_FILE, revision=self.revision)
        if isinstance(cached, str):
            return Path(cached)
        logging_off = logging.root.manager.disable
        logging.disable(logging.ERROR)  # its reports of retries would bury our one line
        try:
            with warnings.catch_warnings(action="ignore"):
                # One try first, since the download itself goes on trying for minutes.
                address = hub.hf_hub_url(self.name, WEIGHTS_FILE, revision=self.revision)
                hub.get_hf_file_metadata(address, timeout=hub.constants.HF_HUB_ETAG_TIMEOUT)
                return Path(hub.hf_hub_download(self.name, WEIGHTS_FILE, revision=self.revision))
        except Exception as error:  # the hub's client and its HTTP library share no narrower base
            if isinstance(error, OSError) and error.errno in _DISK_FAULTS:
                cause, remedy = error.strerror, f"set HF_HOME to another folder than {hub.constants.HF_HOME}"
            else:
                cause = str(error).strip().partition("\n")[0][:80] or type(error).__name__
                remedy = "run again with a connection to huggingface.co"
            raise InputError(
                f"the encoder {self.name} could not be downloaded ({cause}): "
                f"{remedy}, or {self._folder_remedy}"
            ) from None
        finally:
            logging.disable(logging_off)
