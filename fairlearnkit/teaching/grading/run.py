"""One notebook's way through a kernel: each task's best verdict, and what went wrong."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from fairlearnkit.teaching.course import answer_name
from fairlearnkit.teaching.grading import in_kernel
from fairlearnkit.teaching.grading.assignments import Assignment, mentioned
from fairlearnkit.teaching.grading.hidden import HiddenTest
from fairlearnkit.teaching.grading.questions import Cell
from fairlearnkit.teaching.kernel import Kernel, KernelLost
from fairlearnkit.teaching.session import RANK, Verdict

IMPORTLIB = "__import__('importlib')"
IN_KERNEL = f"{IMPORTLIB}.import_module({in_kernel.__name__!r})"
TOO_SLOW = Verdict("wrong", "The hidden tests took too long.")


def _defines(cell: Cell, name: str) -> bool:
    return bool(re.search(rf"^(def {name}\(|{name} *=)", cell.text, re.MULTILINE))


@contextmanager
def _as_the_source_has_them(files: Sequence[Path], folder: Path) -> Iterator[None]:
    """For a while, put the data beside a notebook, which may lack them or have changed them."""
    with tempfile.TemporaryDirectory(dir=folder) as aside:
        for file in files:
            with suppress(FileNotFoundError):
                (folder / file.name).rename(Path(aside, file.name))
            shutil.copy(file, folder)
        yield
        for file in files:
            (folder / file.name).unlink(missing_ok=True)
            with suppress(FileNotFoundError):
                Path(aside, file.name).rename(folder / file.name)


def _fault(reply: dict[str, Any]) -> str:
    if reply["status"] == "interrupted":
        return "took too long and was interrupted"
    if reply["ename"] == "SystemExit":
        return "called exit(), so the rest of that cell did not run"
    if "MemoryError" in reply["ename"]:
        return "ran into the memory limit"
    fault = f"raised {reply['ename']}: {reply['evalue'][:80]}".rstrip(": ")
    if reply["ename"] in ("ModuleNotFoundError", "ImportError"):
        fault += ", so the rest of that cell did not run"
    return fault


class Run:
    def __init__(self, kernel: Kernel, assignment: Assignment) -> None:
        self.kernel, self.assignment = kernel, assignment
        self.verdicts: dict[str, Verdict] = {}
        self.faults: dict[int, str] = {}
        self.letters: dict[str, list[str]] = {}
        self.cell = Cell(0, True, "")  # the one that ran last

    def prepare(self) -> None:
        due = self.assignment
        call = f"{IN_KERNEL}.prepare({due.exercises!r}, {due.checks!r}, {due.is_homework})"
        reply = self.kernel.run(call)
        if reply["status"] == "error":
            raise ValueError(
                f"the checks of {due.lesson} may use only its imports, and "
                f"raised {reply['ename']}: {reply['evalue']}"
            )

    def through(self, cells: Sequence[Cell]) -> None:
        self.kernel.run(f"{IMPORTLIB}.invalidate_caches()")  # the student's modules are new
        for self.cell in [cell for cell in cells if cell.is_code]:
            self._run_cell()
            self._try_hidden_tests(lambda test: any(_defines(self.cell, a) for a in test.answers))
        self._try_hidden_tests(lambda test: True)  # an answer may call what a later cell defines
        self.letters = self._ask("letters()")[1] or {}

    def end(self, loss: KernelLost) -> None:
        cause = " by calling os._exit()" * ("_exit(" in self.cell.text and "crashed" in str(loss))
        number = self.cell.number
        self.faults = {number: f"cell {number} {loss}{cause}", **self.faults}

    def _status(self, name: str) -> str:
        return self.verdicts[name].status if name in self.verdicts else "not reached"

    def _note(self, fault: str) -> None:
        self.faults[self.cell.number] = f"cell {self.cell.number} {fault}"

    def _run_cell(self) -> None:
        reply = self.kernel.run(self.cell.text)
        names = mentioned(self.cell.text, self.assignment.exercises)
        if touched := [name for name in names if self._status(name) != "right"]:
            judge_again = reply["status"] != "interrupted"  # an endless answer is not tried again
            asked = self._settle(f"report({touched}, {judge_again})")
            reply = asked if asked["status"] == "interrupted" else reply
        if reply["status"] in ("interrupted", "error"):
            self._note(_fault(reply))

    def _try_hidden_tests(self, is_due: Callable[[HiddenTest], bool]) -> None:
        for test in filter(is_due, self.assignment.hidden):
            if self._status(test.name) == "right" or self.verdicts.get(test.name) == TOO_SLOW:
                continue
            with _as_the_source_has_them(self.assignment.data, self.kernel.folder):
                reply = self._settle(
                    f"hidden({test.name!r}, {test.answers}, {test.setup}, {test.code!r})"
                )
            if reply["status"] == "interrupted":
                self.verdicts[test.name] = TOO_SLOW

    def _ask(self, call: str) -> tuple[dict[str, Any], Any]:
        """The kernel's reply to one of `in_kernel`'s functions, and its result if there is one."""
        reply = self.kernel.run("", found=f"{IN_KERNEL}.{call}")
        found = reply.get("user_expressions", {}).get("found", {})
        return reply, found.get("data", {}).get("application/json")

    def _settle(self, call: str) -> dict[str, Any]:
        reply, verdicts = self._ask(call)
        try:
            for name, (status, message) in verdicts.items():
                if RANK[status] >= RANK.get(self._status(name), 0):
                    self.verdicts[name] = Verdict(status, str(message))
        except (AttributeError, LookupError, TypeError, ValueError):
            if reply["status"] != "interrupted":  # a notebook can break its kernel, but not the run
                self._note("left its kernel unable to report: mark it by hand")
        return reply

    def verdict(self, name: str, answers: Sequence[str], cells: Sequence[Cell]) -> Verdict:
        """A task's verdict or, if none of its `answers` was judged, the reason."""
        if self._status(name) not in ("unanswered", "not reached"):
            return self.verdicts[name]
        holders = [cell for cell in cells if any(_defines(cell, answer) for answer in answers)]
        for cell in holders:
            if not cell.is_code:
                cause = f"Its answer is in cell {cell.number}, which is Markdown or raw, not code."
                return Verdict("not reached", cause)
            if cell.number in self.faults:
                return Verdict("not reached", f"Its answer is in cell {cell.number}, which failed.")
        lacking = [
            answer for answer in answers if not any(_defines(cell, answer) for cell in cells)
        ]
        cause = (
            f"No cell defines {' or '.join(lacking)}."
            if lacking
            else "The run ended before its cell."
        )
        return self.verdicts.get(name, Verdict("not reached", cause))

    def all_verdicts(self, cells: Sequence[Cell]) -> dict[str, Verdict]:
        """Each exercise's, followed by those of its hidden tests."""
        due, found = self.assignment, {}
        for exercise in due.all_exercises:
            if exercise in due.exercises:
                found[exercise] = self.verdict(exercise, [answer_name(exercise)], cells)
            for test in due.hidden:
                if test.exercise == exercise:
                    found[test.name] = self.verdict(test.name, test.answers, cells)
        return found
