"""Learning algorithms over plain arrays. Nothing here knows about audio."""
