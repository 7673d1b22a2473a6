"""The one SQLite file that holds speakers, their audio and cached models. Standard library only."""
