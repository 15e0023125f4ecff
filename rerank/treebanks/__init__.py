"""Treebanks as they are published: their folders, their notations, and the conventions that they follow."""
