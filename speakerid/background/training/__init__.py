"""Making a background model from a corpus."""

from speakerid.background.training.recipe import train_background

__all__ = ["train_background"]
