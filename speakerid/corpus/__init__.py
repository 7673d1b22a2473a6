"""Reading labelled collections of recordings. Standard library only."""

from speakerid.corpus.labels import read_labels
from speakerid.corpus.layouts import read_corpus
from speakerid.corpus.model import Corpus, Recording, Trial
from speakerid.corpus.trials import read_trials

__all__ = ["Corpus", "Recording", "Trial", "read_corpus", "read_labels", "read_trials"]
