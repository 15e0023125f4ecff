"""Templates and dense scorers: an n-best list in, a sparse matrix out."""
