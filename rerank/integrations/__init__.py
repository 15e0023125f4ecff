"""Faces for NLTK and spaCy."""
