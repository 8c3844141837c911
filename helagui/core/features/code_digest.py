"""A hash of the code that computes features, so that editing it renews their cache.

It reads the bytecode in memory, as the source on disk may no longer be what is running.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from inspect import unwrap
from types import CodeType, FunctionType

import numpy as np
from torch import Tensor

from helagui.core.base.files import digest


def code_digest(roots: Sequence[object]) -> str:
    """Covers these classes and functions, and the classes, functions and constants that they name.

    It stays within helagui and the roots' own packages, and ignores comments and line numbers.
    """
    return digest(*_Walk({"helagui", *map(_package, roots)}).describe(roots))


class _Walk:
    def __init__(self, packages: set[str]) -> None:
        self.packages = packages
        self.seen: set[object] = set()

    def describe(self, item: object) -> Iterator[str]:
        match item:
            case None | int() | float() | str() | bytes():
                yield repr(item)
            case tuple() | list():
                for part in item:
                    yield from self.describe(part)
            case dict():
                yield from self.describe(list(item.items()))
            case set() | frozenset():
                yield from sorted(digest(*self.describe(part)) for part in item)
            case Tensor() | np.ndarray():
                yield repr(item.tolist())
            case staticmethod() | classmethod():
                yield from self.describe(item.__func__)
            case property():
                yield from self.describe(item.fget)
            case type() | FunctionType():
                yield item.__qualname__
                if _package(item) in self.packages and item not in self.seen:
                    self.seen.add(item)
                    parts = _class_parts(item) if isinstance(item, type) else _function_parts(item)
                    yield from self.describe(list(parts))


def _class_parts(cls: type) -> Iterator[object]:
    yield cls.__bases__
    for name, member in vars(cls).items():
        if not name.startswith("__") or isinstance(member, FunctionType):
            yield name, member


def _function_parts(decorated: FunctionType) -> Iterator[object]:
    function = unwrap(decorated)
    yield function.__defaults__, function.__kwdefaults__
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # The variable has no value yet.
            yield cell.cell_contents
    codes = [function.__code__]
    while codes:
        code = codes.pop()
        yield code.co_code, code.co_names
        yield [function.__globals__.get(name) for name in code.co_names]
        yield [constant for constant in code.co_consts if constant is not function.__doc__]
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def _package(item: object) -> str:
    return str(getattr(item, "__module__", "")).partition(".")[0]
