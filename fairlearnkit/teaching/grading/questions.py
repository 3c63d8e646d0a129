"""Find a student's written answers in their notebook, however they have treated its cells.

Cells get merged, split and retyped, so the notebook is read as one run of lines. An answer is all
that stands between its question and the homework's next words.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fairlearnkit.teaching.building.lesson import Lesson, is_written, points_of

LABEL = re.compile(r"✎ \*\*Your answer to .*?:\*\*")
UNWRITTEN = re.compile(r"\*double-click here, and write it\.\*|YOUR ANSWER HERE")  # or nbgrader's
NOT_FOUND = "(not found: look in the notebook)"
PERHAPS_ELSEWHERE = "(blank here, but the notebook has other text: look there)"
LONG_LINE = 20  # characters. A student's shorter line may be one of the homework's by chance.


class Cell(NamedTuple):
    number: int
    is_code: bool
    text: str


class Question(NamedTuple):
    number: int
    points: float
    prompt: str
    model_answer: str
    label: str  # of the cell for the answer

    @property
    def name(self) -> str:
        return f"question {self.number}"

    @property
    def last_line(self) -> str:
        return self.prompt.rpartition("\n")[2].strip()


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines()]


def _written(line: str) -> str:
    return UNWRITTEN.sub("", LABEL.sub("", line)).strip()


class Handout(NamedTuple):
    """A homework's questions, and its lines, by which to tell a student's words from it."""

    questions: Sequence[Question] = ()
    lines: frozenset[str] = frozenset()

    @classmethod
    def of(cls, lesson: Lesson) -> "Handout":
        from fairlearnkit.teaching.building.notebooks import notebook  # slow to import

        handout = "\n".join(cell.source for cell in notebook(lesson, "stub").cells)
        places = [place for place, cell in enumerate(lesson.cells) if is_written(cell)]
        questions = []
        for number, (place, label) in enumerate(zip(places, LABEL.findall(handout)), 1):
            model = lesson.cells[place]
            prompt = lesson.prompt(place)
            questions.append(Question(number, points_of(model), prompt, model.source, label))
        return cls(questions, frozenset(filter(None, _lines(handout))))

    def _text(self, cells: Sequence[Cell]) -> Iterator[tuple[str, bool]]:
        """Each line, and whether it is code. The homework's own code cells are passed over."""
        for cell in cells:
            if not (cell.is_code and self.lines.intersection(_lines(cell.text))):
                yield from ((line, cell.is_code) for line in [*_lines(cell.text), ""])

    def _starts(self, lines: Sequence[str]) -> dict[Question, int]:
        """Where each question's last line stands, or failing that its label."""
        starts: dict[Question, int] = {}
        for question in self.questions:
            signs = filter(None, [question.last_line, question.label])
            places = [n for sign in signs for n, line in enumerate(lines) if line.startswith(sign)]
            if free := [place for place in places if place not in starts.values()]:
                starts[question] = free[0]
        return starts

    def _ends_an_answer(self, line: str, question: Question) -> bool:
        if not _written(line) or line in _lines(question.prompt):  # a student may quote it
            return False
        return line in self.lines and (len(line) >= LONG_LINE or line.startswith("#"))

    def answers(self, cells: Sequence[Cell]) -> dict[str, str]:
        """Each question's answer. It is empty only if the student has plainly written none."""
        text = list(self._text(cells))
        lines = [line for line, _ in text]
        starts, found, used = self._starts(lines), {}, set()
        for question, start in starts.items():
            next_start = min((n for n in starts.values() if n > start), default=len(lines))
            following = range(start + 1, next_start)
            ends = (n for n in following if self._ends_an_answer(lines[n], question))
            own = range(start, next(ends, next_start))
            words = [_written(lines[n].removeprefix(question.last_line)) for n in own]
            answer = re.sub(r"\n{3,}", "\n\n", "\n".join(words)).strip()
            is_untouched = any(UNWRITTEN.search(lines[n]) for n in own)
            found[question] = answer or ("" if is_untouched else NOT_FOUND)
            used |= set(own)
        others = [line for n, (line, is_code) in enumerate(text) if n not in used and not is_code]
        has_other_text = any(_written(line) and line not in self.lines for line in others)
        blank = PERHAPS_ELSEWHERE if has_other_text else ""
        return {
            question.name: found.get(question, NOT_FOUND) or blank for question in self.questions
        }
