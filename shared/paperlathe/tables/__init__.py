"""Tables as structure, whatever format they came from."""

from paperlathe.tables.build import build_grid, table_block
from paperlathe.tables.raw import RawCell, place_rows

__all__ = ["RawCell", "build_grid", "place_rows", "table_block"]
