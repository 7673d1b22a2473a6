"""Reading audio, finding the speech in it, and degrading it on purpose."""
