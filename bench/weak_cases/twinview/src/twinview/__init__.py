"""Self-distillation between two views of a sequence, an invented method."""
