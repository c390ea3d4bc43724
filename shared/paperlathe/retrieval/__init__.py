"""Finding things in documents and reference code: passages, quotes and snippets."""
