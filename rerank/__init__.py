"""An n-best constituency parser and reranker."""
