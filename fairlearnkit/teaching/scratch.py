"""Keep a student's scratch work from breaking the lesson's later cells.

All cells share one set of names, so `z = 3` in a cell of one's own replaces the lesson's groups.
Before one of the lesson's cells runs, each name that it needs gets the lesson's value back, and the
student's is kept as `my_z`. A constant such as SEED is there to be changed, from any cell.
"""

import builtins
import re
from dis import get_instructions
from typing import Any

from fairlearnkit.teaching.course import BUILT_CELL, CHECKED, lesson_folders
from fairlearnkit.teaching.exercises.snapshot import global_names, is_from_notebook, names_read

CONSTANT = re.compile(r"[A-Z][A-Z_\d]{2,}")  # a shorter name, such as X, is often scratch work
UNSET = object()


class NameGuard:
    """Watches a kernel's cells, and remembers the names that the lesson's own have set."""

    def __init__(self, shell: Any, lesson: str) -> None:
        self.shell, self.names = shell, shell.user_ns
        self.lessons_values: dict[str, Any] = {}
        self.before: dict[str, Any] | None = None  # None while the student's cell runs
        self.to_be_set: set[str] = set()  # an import or `k = 5` can leave a name as it was
        request = getattr(shell, "parent_header", None) or {}
        self.has_ids = bool(BUILT_CELL.fullmatch(request.get("metadata", {}).get("cellId") or ""))
        folder = lesson_folders().get(lesson)
        source = (folder / "lesson.py").read_text(encoding="utf-8") if folder else ""
        self.lines = set(source.splitlines())

    @classmethod
    def watch(cls, shell: Any, lesson: str) -> None:
        guard = cls(shell, lesson)
        shell.events.register("pre_run_cell", guard.before_cell)
        shell.events.register("post_run_cell", guard.after_cell)

    def is_lessons(self, cell: Any) -> bool:
        """A task's cell is the student's. Not every editor says which cell it runs."""
        if CHECKED.search(cell.raw_cell):
            return False
        if self.has_ids:
            return bool(BUILT_CELL.fullmatch(cell.cell_id or ""))
        lines = [line for line in cell.raw_cell.splitlines() if line and line[0] != "#"]
        return 2 * sum(line in self.lines for line in lines) > len(lines)

    def before_cell(self, cell: Any) -> None:
        self.before = None
        if not self.is_lessons(cell):
            return
        try:
            code = compile(self.shell.transform_cell(cell.raw_cell), "<cell>", "exec")
        except (SyntaxError, ValueError):  # running it will say so
            return
        waiting, seen = list(names_read(code)), set()
        while waiting:
            name = waiting.pop()
            if name not in seen:
                seen.add(name)
                self._put_back(name)
                function = getattr(self.names.get(name), "__wrapped__", self.names.get(name))
                waiting += global_names(function.__code__) if is_from_notebook(function) else []
        self.before = dict(self.names)
        self.to_be_set = {i.argval for i in get_instructions(code) if i.opname == "STORE_NAME"}

    def after_cell(self, result: Any) -> None:
        if self.before is None:
            return
        for name, value in self.names.items():
            has_changed = self.before.get(name, UNSET) is not value
            if has_changed or (result.success and name in self.to_be_set):
                self.lessons_values[name] = value

    def _put_back(self, name: str) -> None:
        wanted = self.lessons_values.get(name, getattr(builtins, name, UNSET))
        found = self.names.get(name, getattr(builtins, name, UNSET))
        is_theirs_to_set = name.startswith("_") or (CONSTANT.fullmatch(name) and found is not UNSET)
        if wanted is UNSET or found is wanted or is_theirs_to_set:
            return
        self.names[name] = wanted
        if found is not UNSET:
            self.names[f"my_{name}"] = found
            print(
                f"Note: a cell of yours changed {name}, which this cell needs as it was. So {name} "
                f"is set back, and your value is now my_{name}. To change it for the lesson too, "
                "edit the lesson's own cell."
            )
