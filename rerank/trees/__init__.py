"""Flat trees and n-best lists: reading, cleaning, heads and binarisation."""
