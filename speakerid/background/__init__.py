"""What is known about voices in general, before anyone is enrolled."""
