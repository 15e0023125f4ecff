"""From words to a pruned forest, and from the forest to an n-best list."""
