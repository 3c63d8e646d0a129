"""The pages that are not lessons: the front page, the docs, and the API from its docstrings."""

import inspect
import posixpath
from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import Any

from fairlearnkit.teaching.building.lesson import Lesson
from website.lesson_page import TEMPLATES, picture
from website.links import relinked
from website.recording import pictures_in
from website.repository import ROOT, Repository

COPIED = [
    "CHANGELOG.md",
    "datasets/README.md",
    "docs/*.md",
    "lessons/*.md",
    "lessons/source/*/notes.md",
]
MODULES = ["fairlearnkit", "fairlearnkit.datasets", "fairlearnkit.teaching"]
OUTSIDE_ALL = [  # what the docs show beyond those modules' __all__
    "fairlearnkit.fairness.report.FairnessReport",
    "fairlearnkit.privacy.audit.audit_privacy",
    "fairlearnkit.privacy.laplace.laplace_mechanism",
    "fairlearnkit.privacy.mechanisms.Mechanism",
    "fairlearnkit.privacy.membership.membership_score",
    "fairlearnkit.privacy.type_ii.type_ii_bound",
    "fairlearnkit.teaching.frontier.plot_frontier",
]
CONTENTS = {
    "Start": ["lessons/00*", "lessons/self-study", "run"],
    "Part I: fairness": ["lessons/0[1-8]*"],
    "Part II: privacy": ["lessons/09*", "lessons/1[0-3]*"],
    "Both together": ["lessons/1[4-9]*"],
    "Look it up": [
        "lessons/glossary",
        "lessons/notation",
        "lessons/law",
        "lessons/further-reading",
    ],
    "Manual": ["docs/*", "reference/index", "datasets/README", "CHANGELOG"],
}


def copied_pages() -> list[str]:
    paths = [path for pattern in COPIED for path in sorted(ROOT.glob(pattern))]
    return [path.relative_to(ROOT).as_posix() for path in paths]


def for_the_site(text: str, folder: str, repository: Repository | None) -> str:
    """A text whose links lead to the site's pages, or else to the repository if it is known."""
    pages = copied_pages()

    def new_target(path: str) -> str | None:
        if posixpath.dirname(path) == "lessons" and path.endswith(".ipynb"):
            path = path.replace(".ipynb", ".md")
        elif path not in pages:
            return repository and repository.file(path)
        return posixpath.relpath(path, folder)

    return relinked(text, folder, new_target)


def _public_names() -> Iterator[tuple[str, Any]]:
    names = [f"{module}.{name}" for module in MODULES for name in import_module(module).__all__]
    for full_name in [*names, *OUTSIDE_ALL]:
        module, _, name = full_name.rpartition(".")
        thing = getattr(import_module(module), name)
        if inspect.isclass(thing) or inspect.isfunction(thing):
            yield full_name, thing


def _reference() -> Iterator[tuple[str, str]]:
    """A page for each public name, and a list of them."""
    by_module: dict[str, list[str]] = {}
    for full_name, thing in _public_names():
        module, _, name = full_name.rpartition(".")
        by_module.setdefault(".".join(module.split(".")[:2]), []).append(full_name)
        kind = "class" if inspect.isclass(thing) else "function"
        yield (
            f"reference/{full_name}.rst",
            f"{name}\n{'=' * len(name)}\n\n.. auto{kind}:: {full_name}\n",
        )
    index = "# Every public name\n\nThese are the docstrings. [The API](../docs/api.md) is a map.\n"
    for module, names in by_module.items():
        index += f"\n## {module}\n\n```{{toctree}}\n:titlesonly:\n\n" + "\n".join(names) + "\n```\n"
    yield "reference/index.md", index


def pages(
    course: Sequence[Lesson], first_recorded: dict[str, Any], repository: Repository | None
) -> Iterator[tuple[str, str]]:
    """Each page's path and text. The front page borrows the first lesson's explorer."""
    first = course[0].stem
    explorer = next(about for about in pictures_in(first_recorded) if about["axes"])
    front = TEMPLATES.get_template("index.md").render(
        explorer=picture(explorer, f"pictures/{first}"),
        lessons=len(course),
        first=first,
        colab=repository and repository.on_colab(first),
        contents=CONTENTS,
    )
    yield "index.md", front
    yield (
        "run.md",
        TEMPLATES.get_template("run.md").render(address=repository and repository.address),
    )
    for path in copied_pages():
        text = (ROOT / path).read_text(encoding="utf-8")
        text = for_the_site(text, posixpath.dirname(path) or ".", repository)
        yield path, "---\norphan: true\n---\n" * path.endswith("/notes.md") + text
    yield from _reference()
