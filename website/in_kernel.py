"""What stands in for `explore` and `figure` in the kernel that records a lesson.

Each saves its pictures in a folder that is named after all that they depend on, and shows a
description of them as JSON. An explorer whose folder is complete is not drawn again.
"""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from IPython.display import display

from fairlearnkit import teaching
from fairlearnkit.teaching.course import exercises_by_lesson
from fairlearnkit.teaching.exercises.catalogue import find_exercise
from fairlearnkit.teaching.exercises.checking import judge
from fairlearnkit.teaching.exercises.steps import Steps
from fairlearnkit.teaching.pictures.explorer import Explorer
from fairlearnkit.teaching.pictures.frames import Frames
from fairlearnkit.teaching.pictures.plots import new_figure, styled
from fairlearnkit.teaching.pictures.strays import pin_strays
from website import grid
from website.pictures import Pictures

JSON = "application/json"


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:10]


class Recorder:
    def __init__(self, folder: str) -> None:
        self.folder = Path(folder)
        self.code = self.text = ""
        teaching.explore, teaching.figure = self.explore, self.figure

    def next_cell(self, code: str, text: str) -> None:
        """Take a digest of the code that has run so far, and the text around the next cell."""
        self.code, self.text = code, text

    @contextmanager
    def figure(self, *, alt: str, panels: int = 1, size: Any = None) -> Iterator[Any]:
        folder = self.folder / digest(self.code, alt)
        folder.mkdir(parents=True, exist_ok=True)
        with styled(), Steps().in_use():
            figure, axes = new_figure(panels, size)
            yield axes
            strays = pin_strays(figure)
            figure.draw_without_rendering()
            pictures = Pictures(figure)
            figure.canvas.draw()
            pictures.save(folder / "0.webp")
            drawn = {"axes": [], "readouts": [strays], **pictures.shape()}
        display({JSON: {"folder": folder.name, "alt": alt, **drawn}}, raw=True)

    def explore(
        self, draw: Callable[..., Any], *, alt: str, panels: int = 1, size: Any = None, **controls
    ) -> None:
        explorer = Explorer(draw, controls, alt, panels, size)
        axes = grid.thinned(controls, explorer.noise_button is not None, self.text)
        shown = list(map(grid.for_the_page, axes))
        folder = self.folder / digest(self.code, alt, shown)
        described = folder / "frames.json"
        if not described.exists():
            folder.mkdir(parents=True, exist_ok=True)
            drawn = _draw_all(explorer, grid.settings(axes), folder)
            described.write_text(json.dumps(drawn), encoding="utf-8")
        drawn = json.loads(described.read_bytes())
        display({JSON: {"folder": folder.name, "alt": alt, "axes": shown, **drawn}}, raw=True)


def _draw_all(explorer: Explorer, settings: list[Any], folder: Path) -> dict[str, Any]:
    explorer.refresh()  # lays the figure out as a notebook does, at the starting values
    pictures = Pictures(explorer.figure)
    explorer.frames = Frames(explorer.figure)
    readouts: list[str | None] = []
    for frame, setting in enumerate(settings):
        if setting is None:
            readouts.append(None)
            continue
        explorer.seed = setting.pop("rng", 0)
        for name, value in setting.items():
            explorer.controls[name].value = value
        explorer.refresh()
        pictures.save(folder / f"{frame}.webp")
        readouts.append("\n".join(filter(None, [explorer.caption, explorer.view.trouble])))
    return {"readouts": readouts, **pictures.shape()}


def show_tasks(lesson: str, questions: dict[str, str]) -> None:
    """Each task's hints, and what its check says to each letter of the `questions`."""
    tasks = {
        name: {
            "hints": find_exercise(name).hints,
            "replies": {letter: judge(name, letter) for letter in questions.get(name, "")},
        }
        for name in exercises_by_lesson()[lesson]
    }
    display({JSON: tasks}, raw=True)
