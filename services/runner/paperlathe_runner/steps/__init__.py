"""One module for each kind of step that a runner carries out."""
