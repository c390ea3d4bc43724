"""Finding out why an experiment crashed or missed the paper, within what the paper leaves open."""
