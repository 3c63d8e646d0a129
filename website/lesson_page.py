"""A lesson's page, as Markdown for Sphinx, from its source and its recording."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import jinja2
from markupsafe import Markup, escape
from nbformat import NotebookNode

from fairlearnkit.teaching.building.lesson import Lesson, is_secret, statements, variant
from fairlearnkit.teaching.building.notebooks import DRAWS, framed_cells
from fairlearnkit.teaching.building.slides import body_start
from fairlearnkit.teaching.course import CHECKED
from website.in_kernel import JSON
from website.recording import OPTION, options_before
from website.repository import Repository

STANDS_IN = re.compile(r"^○ The reference stands in.*\n?", re.MULTILINE)
IN_COLUMNS = re.compile(r"\S  +\S")
WRITE_HERE = re.compile(r"✎ \*\*(.*?):?\*\*")
LOG = re.compile(r"^progress\(\)$")  # of the student's own work, which a page has none of


def _with_code_spans(text: str) -> Markup:
    """A hint or a reply, which is plain text but for its `code`. It stays on one line of HTML."""
    marked = re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text)))
    return Markup(marked.replace("\n", "<br>"))


TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("website"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
TEMPLATES.filters["with_code_spans"] = _with_code_spans
PARTS: Any = TEMPLATES.get_template("parts.html").module


def raw_html(html: str) -> str:
    return f"~~~~~{{raw}} html\n{html.strip()}\n~~~~~"


def _code(code: str) -> str:
    return f"~~~~~python\n{code}\n~~~~~"


def _folded(summary: str, *blocks: str, kind: str = "") -> str:
    return "\n\n".join(
        [f'<details class="{kind}"><summary>{summary}</summary>', *blocks, "</details>"]
    )


def picture(about: dict[str, Any], folder: str) -> str:
    """A still figure, or an explorer. `folder` leads from the page to the lesson's pictures."""
    frame = 0
    for axis in about["axes"]:
        frame = frame * len(axis["labels"]) + axis["start"]
    return raw_html(PARTS.picture(about, f"{folder}/{about['folder']}", frame))


class LessonPage:
    def __init__(
        self,
        lesson: Lesson,
        course: Sequence[Lesson],
        recorded: dict[str, Any],
        repository: Repository | None,
        relink: Callable[[str], str],
    ) -> None:
        self.lesson, self.recorded, self.relink = lesson, recorded, relink
        self.colab = repository and repository.on_colab(lesson.stem)
        framed = framed_cells(lesson, course)  # with the minutes filled in
        self.cells = [framed[0], *framed[body_start(framed) : -1]]
        self.closing_line = framed[-1].source
        self.replies = {  # by the place of the text that lists the options
            options_before(self.cells, place): self._task(cell)["replies"]
            for place, cell in enumerate(self.cells)
            if "choice" in cell.metadata.get("tags", [])
        }

    def markdown(self) -> str:
        title, _, opening = self.cells[0].source.partition("\n")
        blocks = [
            title,
            raw_html(PARTS.ways_in(self.lesson.stem, self.colab)),
            self.relink(opening),
        ]
        for place in range(1, len(self.cells)):
            blocks += self._blocks(place)
        return "\n\n".join([*blocks, self.relink(self.closing_line)]) + "\n"

    def _task(self, cell: NotebookNode) -> dict[str, Any]:
        return self.recorded["tasks"][CHECKED.findall(cell.source)[0]]

    def _blocks(self, place: int) -> Iterator[str]:
        cell = self.cells[place]
        tags = cell.metadata.get("tags", [])
        if "prediction" in tags or "interpretation" in tags:
            label = WRITE_HERE.findall(cell.source)[0]
            yield raw_html(PARTS.answer_box(self.lesson.name, label, "prediction" in tags))
        elif is_secret(cell):
            if not CHECKED.search(self.cells[place + 1].source):  # or it joins the task's solution
                yield _folded("Solution", self.relink(cell.source), kind="solution")
        elif cell.cell_type == "markdown":
            yield self.relink(self._with_buttons(cell.source, self.replies.get(place)))
        elif CHECKED.search(cell.source):
            yield from self._exercise(place)
        elif not LOG.match(cell.source):
            yield from self._code_and_outputs(place)

    def _with_buttons(self, text: str, replies: dict[str, list[str]] | None) -> str:
        if replies is None:
            return text
        return OPTION.sub(lambda option: f"- {PARTS.option(option[1], *replies[option[1]])} ", text)

    def _exercise(self, place: int) -> Iterator[str]:
        cell, before = self.cells[place], self.cells[place - 1]
        task = self._task(cell)
        yield f'<div class="task {" ".join(cell.metadata.tags)}">'
        if not task["replies"]:
            yield _code(variant(cell.source, "stub"))
            yield raw_html(PARTS.how_to_run(self.colab))
        yield raw_html(PARTS.hints(task["hints"]))
        in_words = [self.relink(before.source)] if is_secret(before) else []
        right = [letter for letter, (status, _) in task["replies"].items() if status == "right"]
        solution = CHECKED.split(variant(cell.source, "solution"))[0].rstrip()
        shown = f"The answer is **{right[0]}**." if right else _code(solution)
        yield _folded("Solution (open once you have tried)", shown, *in_words, kind="solution")
        yield "</div>"

    def _code_and_outputs(self, place: int) -> Iterator[str]:
        source = self.lesson.cells[place].source
        is_folded = "jupyter" in self.cells[place].metadata
        if all(isinstance(line, ast.Import | ast.ImportFrom) for line in statements(source)):
            yield _folded("Imports", _code(source), kind="code")
        elif not is_folded:
            yield _code(source)
        yield from filter(None, map(self._output, self.recorded["outputs"][str(place)]))
        if DRAWS.search(source):
            yield _folded("Drawing code", _code(source), kind="code")

    def _output(self, output: dict[str, Any]) -> str | None:
        data = output.get("data", {})
        if JSON in data:
            return picture(data[JSON], f"../pictures/{self.lesson.stem}")
        if "text/html" in data:
            return raw_html(f'<div class="table-wrapper container">{data["text/html"]}</div>')
        text = STANDS_IN.sub("", output.get("text") or data["text/plain"]).rstrip()
        kind = "" if IN_COLUMNS.search(text) else " prose"  # which may wrap
        return text and raw_html(f'<pre class="output{kind}" tabindex="0">{escape(text)}</pre>')
