"""Data sets and pretrained models: getting, caching, describing and checking their files."""
