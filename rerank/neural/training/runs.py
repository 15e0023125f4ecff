"""Training the networks. Importing this module does not import torch."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rerank.base.errors import InputError, require
from rerank.base.outputs import atomic_output
from rerank.neural.network import SpanNetwork
from rerank.neural.pretrained.piece_encoder import PieceEncoder
from rerank.neural.training.batches import Labels
from rerank.neural.training.course import Box, Course, words_an_epoch
from rerank.neural.training.feeds import Feed, FormFeed, PieceFeed, VectorFeed
from rerank.neural.tree_model import TreeModel
from rerank.neural.vocabulary import Vocabulary
from rerank.trees.flat import FlatTree

if TYPE_CHECKING:
    from rerank.neural.training.fitting import Fitter, Lessons, Loss
    from rerank.neural.training.pretrained import Pretrained

EPOCHS = (3, 25)  # fewest and most
WORDS = 36_000_000  # seen in all, within those limits
MANY_WORDS = 3_000_000  # in an epoch; beyond this a network needs less dropout
VOCABULARY_BOXES = 100
TREE_MODEL_EPOCHS = 12
FINE_TUNING_EPOCHS = (3, 6)
FINE_TUNING_WORDS = 1_500_000
ADAPTING_EPOCHS = 4
ADAPTING_RATE = 4e-4
ADAPTING_BATCH_WORDS = (400, 4000)
BATCH_WORDS = (100, 4000)  # fewest and most
BATCH_PIECES = (400, 800)
CHECKPOINT_SECONDS = 120


def require_torch(pretrained: bool = False) -> None:
    require("train", "training a network", "torch", "onnx", *(("transformers", "onnxscript") * pretrained))


def fetch_encoder(name: str, adapters_only: bool = False) -> "Pretrained":
    from rerank.neural.training.pretrained import load_pretrained

    return load_pretrained(name, adapters_only)


def default_epochs(words: int, pretrained: bool) -> int:
    (fewest, most), wanted = (FINE_TUNING_EPOCHS, FINE_TUNING_WORDS) if pretrained else (EPOCHS, WORDS)
    return min(max(round(wanted / words), fewest), most)


@dataclass(frozen=True)
class Run:
    """How to train: on a GPU if there is one, or else on `jobs` threads.

    `checkpoint` is written every two minutes, and a run with the same trees, seed and epochs goes on from it.
    `progress` is told the share of the run that is over, after each batch.
    """

    epochs: int
    seed: int = 0
    jobs: int = 1
    checkpoint: Path | None = None
    progress: Callable[[float], object] = lambda done: None

    def fit(
        self, build: Callable[[], Any], lessons: "Lessons", loss: "Loss", rate: float | None = None
    ) -> Any:
        """The module that `build` makes, trained."""
        from rerank.neural.training.fitting import Fitter

        with self._torch_settings():
            fitter = Fitter(build(), lessons, loss, self.seed % 2**63, self.epochs, rate)
            if self.checkpoint and self.checkpoint.exists():
                fitter.resume(self.checkpoint)
            saved_at = time.monotonic()
            for done in fitter.steps():
                if time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
                    self._save(fitter)
                    saved_at = time.monotonic()
                self.progress(done)
            self._save(fitter)
        return fitter.module.cpu()

    def _save(self, fitter: "Fitter") -> None:
        if self.checkpoint:
            with atomic_output(self.checkpoint, "wb") as stream:
                fitter.save(stream)

    @contextmanager
    def _torch_settings(self) -> Iterator[None]:
        import torch

        threads = torch.get_num_threads()
        torch.set_num_threads(self.jobs)
        try:
            with torch.random.fork_rng([torch.cuda.current_device()] if torch.cuda.is_available() else []):
                torch.manual_seed(self.seed % 2**63)
                yield
        except torch.OutOfMemoryError:
            raise InputError(
                "the GPU is out of memory; set CUDA_VISIBLE_DEVICES=-1 to train without it"
            ) from None
        finally:
            torch.set_num_threads(threads)


def train_network(
    trees: Sequence[FlatTree], run: Run, pretrained: "Pretrained | None" = None, boxes: Sequence[Box] = ()
) -> SpanNetwork:
    """The span network, on the pretrained encoder with adapters or else on a small new one."""
    from rerank.neural.training.export import export_network
    from rerank.neural.training.modules import LstmModule, SpanModule
    from rerank.neural.training.piece_module import PieceModule
    from rerank.neural.training.span_loss import span_loss

    if pretrained:
        course = Course(trees, boxes, partial(PieceFeed, pretrained.cutter), BATCH_PIECES)
    else:
        sample = (box.load().words for box in boxes[:: len(boxes) // VOCABULARY_BOXES + 1])
        vocabulary = Vocabulary.of(chain.from_iterable(chain((tree.words for tree in trees), sample)))
        course = Course(trees, boxes, partial(FormFeed, vocabulary), BATCH_WORDS)

    def build() -> SpanModule:
        is_light = words_an_epoch(trees, boxes) > MANY_WORDS
        encoder = PieceModule(pretrained) if pretrained else LstmModule(vocabulary, is_light=is_light)
        return SpanModule.new(encoder, len(course.labels.chains), len(course.labels.tags))

    return export_network(run.fit(build, course, span_loss), course.labels)


def network_trained_further(network: SpanNetwork, trees: Sequence[FlatTree], run: Run) -> dict[str, Any]:
    """Its new layers. A pretrained encoder stays as it is, and so do the labels."""
    from rerank.neural.training import restoring
    from rerank.neural.training.export import export_layers
    from rerank.neural.training.modules import SpanModule
    from rerank.neural.training.span_loss import span_loss

    sentences, encoder = [tree.words for tree in trees], network.encoder
    if isinstance(encoder, PieceEncoder):
        module: Any = restoring.top_module(encoder.top_state)
        feed: Feed = VectorFeed(encoder.word_vectors([words])[0] for words in sentences)
    else:
        known = set(encoder.state()["forms"])
        forms = Vocabulary.of(word for words in sentences for word in words).forms
        module = restoring.lstm_module(encoder.state(), [form for form in forms if form not in known])
        feed = FormFeed(module.vocabulary, sentences)
    course = Course(trees, (), lambda _: feed, ADAPTING_BATCH_WORDS, Labels(network.tags, network.chains))
    whole = SpanModule(module, restoring.span_heads(network.heads.state, module))
    return export_layers(run.fit(lambda: whole, course, span_loss, ADAPTING_RATE))


def train_tree_model(trees: Sequence[FlatTree], run: Run) -> TreeModel:
    from rerank.neural.training.tree_export import export_tree_model
    from rerank.neural.training.tree_module import TreeLessons, TreeModule, tree_model_loss

    lessons = TreeLessons(trees)
    module = run.fit(lambda: TreeModule(lessons.symbols), lessons, tree_model_loss)
    return export_tree_model(module, lessons.symbols)
