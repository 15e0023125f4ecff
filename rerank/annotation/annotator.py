"""A model's annotators, either of which it may lack."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rerank.annotation.dependencies import DependencyModel, dependencies_of
from rerank.annotation.functions import FunctionTagger
from rerank.trees.batch import ListBatch
from rerank.trees.dependencies import Dependencies
from rerank.trees.flat import FlatTree, Functions


@dataclass(frozen=True)
class Annotator:
    function_tagger: FunctionTagger | None = None
    dependency_model: DependencyModel | None = None

    def functions(self, trees: Sequence[FlatTree]) -> list[list[Functions]]:
        """For each node of each tree, whose words are spelled as models see them."""
        if self.function_tagger:
            return self.function_tagger(ListBatch.of_trees(trees))
        return [tree.node_functions for tree in trees]

    def dependencies(self, trees: Sequence[FlatTree]) -> list[Dependencies]:
        return dependencies_of(ListBatch.of_trees(trees), self.dependency_model)

    def state(self) -> dict[str, Any]:
        parts = {"functions": self.function_tagger, "dependencies": self.dependency_model}
        return {name: part.state() for name, part in parts.items() if part}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> "Annotator":
        return cls(
            FunctionTagger.from_state(state["functions"]) if "functions" in state else None,
            DependencyModel.from_state(state["dependencies"]) if "dependencies" in state else None,
        )
