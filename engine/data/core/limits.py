"""How large a table may be."""

from engine.errors import UserError

MAX_ROWS = 200_000_000
# A growing tree keeps a row's number in 26 bits. A longer table opens on a sample.
MAX_GROWN_ROWS = 2**26 - 1
MAX_COLUMNS = 20_000
MAX_CELL_BYTES = 16 * 2**20
MAX_UNPACKED_BYTES = 32 * 2**30


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise UserError(f"The table has {columns:,} columns; the limit is {MAX_COLUMNS:,}.")
    if rows > MAX_ROWS:
        raise UserError(f"The table has more than {MAX_ROWS:,} rows, which is the limit.")


def check_unpacked(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise UserError(
            f"The file unpacks to more than {MAX_UNPACKED_BYTES // 2**30} GB, which is the limit."
        )


def check_memory(needed: float) -> None:
    """Refuse work that needs `needed` more bytes than are in use now, unless they are free."""
    if needed < 2**26:
        return
    import psutil  # Slow to import, and small tables never get here.

    free = psutil.virtual_memory().available
    if needed > free:
        raise UserError(
            f"The table needs about {needed / 2**30:,.1f} GB of memory, and "
            f"{free / 2**30:,.1f} GB is free. Close other programs or open fewer rows."
        )
