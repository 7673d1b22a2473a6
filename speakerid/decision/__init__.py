"""From a classifier's scores to likelihood ratios, probabilities, and a name or "unknown"."""
