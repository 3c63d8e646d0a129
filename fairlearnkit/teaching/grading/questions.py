"""Find a student's written answers in their notebook, however they have treated its cells."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from fairlearnkit.teaching.building.lesson import Lesson, is_written, points_of

# What stands in an answer's cell until it is written, here and in nbgrader's release.
PLACEHOLDER = re.compile(
    r"✎ \*\*Your answer \(question \d+[^)]*\):\*\*"
    r"|\*double-click here, and write it\.\*|YOUR ANSWER HERE"
)
NOT_FOUND = "(not found: look in the notebook)"
PERHAPS_ELSEWHERE = "(blank here, but the notebook has other text: look there)"


class Cell(NamedTuple):
    number: int
    is_code: bool
    text: str
    id: str = ""


class Question(NamedTuple):
    number: int
    points: float
    prompt: str
    model_answer: str

    @property
    def name(self) -> str:
        return f"question {self.number}"


class Handout(NamedTuple):
    """A homework's questions, and enough of the rest to tell a student's words from it."""

    questions: Sequence[Question] = ()
    lines: frozenset[str] = frozenset()
    ids: Sequence[str] = ()  # of each question's cell for the answer

    @classmethod
    def of(cls, lesson: Lesson) -> "Handout":
        from fairlearnkit.teaching.building.notebooks import notebook  # slow to import

        cells, prompt = notebook(lesson, "stub").cells, ""
        questions: list[Question] = []
        for cell in lesson.cells:
            if is_written(cell):
                questions.append(Question(len(questions) + 1, points_of(cell), prompt, cell.source))
            elif cell.cell_type == "markdown":
                prompt = cell.source.split("\n\n")[-1]
        lines = {line for cell in cells for line in _lines(cell.source)}
        ids = [cell.id for cell in cells if PLACEHOLDER.match(cell.source)]
        return cls(questions, frozenset(lines), ids)

    def _own_lines(self, cell: Cell) -> list[str]:
        return [line for line in _lines(cell.text) if line not in self.lines]

    def _is_given(self, cell: Cell) -> bool:
        """Whether a cell came with the homework. A task's does, whatever has been written in it."""
        lines, own = _lines(cell.text), self._own_lines(cell)
        if cell.is_code:
            return len(own) < len(lines)
        return 2 * len(own) < len(lines) or 'class="flk-end"' in cell.text

    def _start(self, question: Question, cells: Sequence[Cell]) -> int | None:
        """The place of the question's text, or failing that of the cell that was left for it."""
        is_alone = sum(other.prompt == question.prompt for other in self.questions) == 1
        signs = [
            lambda cell: is_alone and question.prompt and question.prompt in cell.text,
            lambda cell: re.search(rf"Your answer \({question.name}\b", cell.text),
            lambda cell: cell.id == self.ids[question.number - 1] and not self._is_given(cell),
        ]
        return next((n for sign in signs for n, cell in enumerate(cells) if sign(cell)), None)

    def answers(self, cells: Sequence[Cell]) -> dict[str, str]:
        """All that the student wrote from each question up to the homework's next text."""
        starts = {question.name: self._start(question, cells) for question in self.questions}
        answers, used = {}, set()
        for name, start in starts.items():
            if start is None:
                answers[name] = NOT_FOUND
                continue
            end = min((other for other in starts.values() if other and other > start), default=None)
            texts = [
                cell
                for cell in cells[start + 1 : end]
                if not (cell.is_code and self._is_given(cell))
            ]
            written = [cells[start], *takewhile(lambda cell: not self._is_given(cell), texts)]
            answers[name] = "\n".join(line for cell in written for line in self._own_lines(cell))
            used |= set(written)
        others = [cell for cell in cells if not cell.is_code and cell not in used]
        has_other_text = any(not self._is_given(cell) and self._own_lines(cell) for cell in others)
        return {name: text or PERHAPS_ELSEWHERE * has_other_text for name, text in answers.items()}


def _lines(text: str) -> list[str]:
    return list(filter(None, map(str.strip, PLACEHOLDER.sub("", text).splitlines())))
