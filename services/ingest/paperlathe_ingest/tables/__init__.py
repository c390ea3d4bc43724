"""Tables as structure, whatever format they came from."""

from paperlathe_ingest.tables.build import build_grid, table_block
from paperlathe_ingest.tables.raw import RawCell, place_rows

__all__ = ["RawCell", "build_grid", "place_rows", "table_block"]
