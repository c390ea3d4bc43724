"""Reproducing a paper's results: what its steps store, their history, and the verdicts."""
