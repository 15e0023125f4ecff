"""Every step from a treebank to a model."""

from rerank.training.entry import train, train_on_lists

__all__ = ["train", "train_on_lists"]
