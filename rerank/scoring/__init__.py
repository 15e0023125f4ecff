"""Bracket counts, oracle scores, significance and evalb's report."""
