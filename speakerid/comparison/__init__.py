"""Voices without a store: whether two recordings have the same one, and a recording's as a vector."""

from speakerid.comparison.pairs import compare
from speakerid.comparison.vectors import embed, embed_all

__all__ = ["compare", "embed", "embed_all"]
