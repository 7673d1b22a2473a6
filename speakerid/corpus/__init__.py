"""Reading labelled collections of recordings. Importing it loads the standard library only."""

from speakerid.corpus.labels import read_labels
from speakerid.corpus.layouts import as_corpus, read_corpus
from speakerid.corpus.model import Corpus, Recording, Trial
from speakerid.corpus.trials import read_trials

__all__ = ["Corpus", "Recording", "Trial", "as_corpus", "read_corpus", "read_labels", "read_trials"]
