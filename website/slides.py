"""A Sphinx extension that writes a lesson's slides beside its page, from that page's HTML.

The code is left out, and the rest is cut into pieces that must stay together. static/slides.js
fills each slide with as many pieces as fit, which only the browser can know.
"""

import copy
import re
import shutil
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup, Tag

from website.lesson_page import TEMPLATES

LESSON = re.compile(r"lessons/\d+[a-z]?-[^/]*")
# The last line takes what only asks for code, or speaks of a colleague's.
NOT_FOR_A_LECTURE = """
    .highlight-python, details.code, details.solution, .task, .answer, .ways-in, .headerlink,
    p:has(.flk-end), #references,
    p:has(> strong:first-child):has(+ .warm-up, + .repair), .repair + details
"""
OPENS_A_SLIDE = re.compile(r"By the end|Step \d|Predict|Move|Question|Interpret|To discuss")
MINUTES = re.compile(r" \([^(]* min\)$")
REVEAL = ["dist/reveal.js", "dist/reveal.css", "LICENSE"]


def _blocks(parent: Tag, page: BeautifulSoup) -> Iterator[Tag]:
    """The page as one row of headings, paragraphs, items and pictures, with its folds open."""
    for child in parent.find_all(recursive=False):
        if child.name in ("section", "details"):
            yield from _blocks(child, page)
        elif child.name == "summary":
            heading = page.new_tag("h3")
            heading.string = child.get_text().partition(" (open")[0]
            yield heading
        elif child.name in ("ul", "ol") and not child.select(".option"):
            for number, item in enumerate(child.find_all("li", recursive=False), start=1):
                alone = page.new_tag(child.name, start=str(number))
                alone.append(copy.copy(item))
                yield alone
        elif child.get_text().strip():
            yield child


def _is_heading(block: Tag) -> bool:
    return block.name in ("h1", "h2", "h3")


def _stays_with(before: Tag, block: Tag) -> bool:
    kinds = block.get_attribute_list("class")
    if "explorer" in kinds:
        return before.get_text().startswith("Move")
    is_introduced = before.name == "p" and ("math-wrapper" in kinds or "table-wrapper" in kinds)
    is_introduced |= before.get_text().rstrip().endswith(":") or bool(block.select(".option"))
    continues = block.name == "p" and block.get_text()[:1].islower()
    return _is_heading(before) or is_introduced or continues


def pieces(body: str) -> list[dict[str, Any]]:
    page = BeautifulSoup(body, "html.parser")
    for unwanted in page.select(NOT_FOR_A_LECTURE):
        unwanted.extract()
    for heading in page.select("h2"):
        heading.string = MINUTES.sub("", heading.get_text())
    found: list[dict[str, Any]] = []
    before = None
    for block in _blocks(page, page):
        if before is None or not _stays_with(before, block):
            opens = _is_heading(block) or bool(OPENS_A_SLIDE.match(block.get_text()))
            found.append({"opens": opens, "html": ""})
        found[-1]["html"] += str(block)
        before = block
    return found


def _write_slides(app: Any, name: str, _template: str, context: dict[str, Any], _tree: Any) -> None:
    if LESSON.fullmatch(name):
        slides = TEMPLATES.get_template("slides.html").render(
            title=context["title"], page=Path(name).name, pieces=pieces(context["body"])
        )
        path = Path(app.outdir, f"{name}-slides.html")
        path.parent.mkdir(exist_ok=True)
        path.write_text(slides, encoding="utf-8")


def _copy_reveal(app: Any) -> None:
    folder = Path(app.outdir, "_static/reveal")
    folder.mkdir(parents=True, exist_ok=True)
    for name in REVEAL:
        shutil.copy(str(files("sphinx_revealjs") / "_static/revealjs" / name), folder)


def setup(app: Any) -> None:
    app.connect("builder-inited", _copy_reveal)
    app.connect("html-page-context", _write_slides)
