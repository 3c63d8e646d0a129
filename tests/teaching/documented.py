"""The commands and the code that a page of the docs shows."""

import re
import shlex
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"))


def commands(page):
    """For each block of the page, the words of each of its commands."""
    return [
        list(map(shlex.split, block.replace("\\\n", "").splitlines()))
        for block in blocks(page, "sh")
    ]
