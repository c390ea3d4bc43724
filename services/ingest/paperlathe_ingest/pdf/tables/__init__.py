"""Finds printed tables, and reads them into grids."""
