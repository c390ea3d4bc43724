"""Compares second readings with the code. It runs in the sandbox, on the standard library alone."""
