"""Copied into the sandbox and run there, with only the standard library and pytest."""
