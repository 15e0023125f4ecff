"""Estimating grammars and lexicons."""
