"""Sentences, tokens, offsets and spelling."""
