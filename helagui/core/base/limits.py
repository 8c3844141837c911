"""The most that helagui opens. Each is far above what people bring, and refused at once."""

MAX_PIXELS = 260_000_000
MAX_FILES = 2_000_000
MAX_ARCHIVE_BYTES = 200 << 30
MAX_ARCHIVE_RATIO = 200
"""How many times its own size an archive may unpack to, once that is over a gigabyte."""
MAX_TABLE_BYTES = 256 << 20
