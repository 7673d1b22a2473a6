"""From recordings to enrolled speakers and their models."""
