"""From samples to tables of numbers, one row a frame."""
