"""Failures that a user can act on, and the words for them."""

import errno

OUT_OF_MEMORY = (
    "There is not enough memory. Close other programs, or use fewer or smaller images at once "
    "(for training: fewer ways or queries, or a smaller width)."
)


class UserError(Exception):
    """Something is wrong with the input. The message says what, and what to do next."""


def explain(error: BaseException) -> str | None:
    """Plain words for a failure that is not a bug in helagui, or None for one that may be."""
    if isinstance(error, UserError):
        return str(error)
    # torch reports exhausted memory as a RuntimeError, in different words on each device.
    if isinstance(error, MemoryError) or (
        isinstance(error, RuntimeError)
        and any(words in str(error) for words in ("out of memory", "can't allocate memory"))
    ):
        return OUT_OF_MEMORY
    if not isinstance(error, OSError) or error.errno is None:
        return None
    place = f" ({error.filename})" if error.filename else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"The disk is full{place}. Free some space and try again; earlier work is intact."
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return f"Permission was denied{place}. Choose a folder that you can read and write."
    return f"{error.strerror}{place}."


def listing(names: list[str] | tuple[str, ...], most: int = 6) -> str:
    """'a, b, c and 12 more', for messages."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
