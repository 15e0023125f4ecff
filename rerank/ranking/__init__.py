"""Choosing among candidates: the dense scorers, and the reranker that weighs them with the features."""
