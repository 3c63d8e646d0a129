"""Copy a notebook's function together with all that it reads, so that later cells cannot change it.

A function looks its global names up when it is called. In a notebook that is long after it was
written, and by then `X` or `v` may be somebody's scratch work.
"""

import copy
import dis
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache, partial
from types import CellType, CodeType, FunctionType
from typing import Any


def snapshot(function: Any, replacing: Mapping[str, Any] | None = None) -> Any:
    """`function` with its own copy of the notebook's data and helpers, and with empty caches.

    `replacing` gives other values to some of the global names. The library's functions, modules,
    classes and widgets are shared, not copied.
    """
    return _Copier(replacing or {}).take(function)


def global_names(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):  # a lambda, a comprehension or an inner function
            yield from global_names(constant)


def names_read(code: CodeType) -> Iterator[str]:
    """The names that a cell uses without having set them itself."""
    own = set()
    for instruction in dis.get_instructions(code):
        if instruction.opname == "STORE_NAME":
            own.add(instruction.argval)
        elif instruction.opname == "LOAD_NAME" and instruction.argval not in own:
            yield instruction.argval
    yield from (name for name in global_names(code) if name not in own)


def is_from_notebook(value: Any) -> bool:
    return isinstance(value, FunctionType) and value.__globals__.get("__name__") == "__main__"


class _Copier:
    def __init__(self, replacing: Mapping[str, Any]) -> None:
        self.replacing = replacing
        self.copies: dict[int, Any] = {}  # by id, so that what was one object stays one

    def take(self, value: Any) -> Any:
        if id(value) not in self.copies:
            self.copies[id(value)] = self._copy(value)
        return self.copies[id(value)]

    def _copy(self, value: Any) -> Any:
        if is_from_notebook(value):
            return self._copy_function(value)
        if callable(value) and hasattr(value, "cache_parameters"):
            if not is_from_notebook(value.__wrapped__):
                return value
            # What the cache holds may have come from other data.
            return lru_cache(**value.cache_parameters())(self.take(value.__wrapped__))
        if type(value) is partial:
            return partial(
                self.take(value.func), *self.take(value.args), **self.take(value.keywords)
            )
        if type(value) in (list, dict) and not value:
            return value  # no data yet: a log that the function is to fill for a later cell
        if type(value) is dict:
            items = self.copies[id(value)] = {}
            items.update((key, self.take(item)) for key, item in value.items())
            return items
        if type(value) in (list, tuple):
            self.copies[id(value)] = value  # a list may hold itself
            return type(value)(map(self.take, value))
        try:
            return copy.deepcopy(value, self.copies)
        except Exception:  # a module, a widget or an open file
            return value

    def _copy_function(self, function: FunctionType) -> FunctionType:
        home = function.__globals__
        namespace = {**home, **self.replacing}
        old_cells = function.__closure__ or ()
        cells = tuple(self.copies.setdefault(id(cell), CellType()) for cell in old_cells)
        twin = FunctionType(function.__code__, namespace, function.__name__, closure=cells)
        self.copies[id(function)] = twin  # before its parts, since it may call itself

        for name in set(global_names(function.__code__)):
            if name in home and name not in self.replacing:
                namespace[name] = self.take(home[name])
        for cell, old in zip(cells, old_cells):
            with suppress(ValueError):  # a variable that has no value yet
                cell.cell_contents = self.take(old.cell_contents)
        twin.__defaults__ = self.take(function.__defaults__)
        twin.__kwdefaults__ = self.take(function.__kwdefaults__)
        twin.__dict__.update(function.__dict__)
        return twin
