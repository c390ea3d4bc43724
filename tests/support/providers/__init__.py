"""Strict handlers for `ModelServer`: each speaks one provider's format and refuses what it does."""
