"""Point the links of a Markdown text, which lead to the project's files, somewhere else."""

import posixpath
import re
from collections.abc import Callable
from urllib.parse import unquote

from website.repository import ROOT

INLINE = re.compile(r"\[([^\]]*)\]\(([^)\s#]+)(#[^)\s]*)?\)")
DEFINITION = re.compile(r"^\[([^\]]+)\]: ([^\s#]+)(#\S*)?$", re.MULTILINE)


def _slug(anchor: str) -> str:
    """Jupyter's anchors keep a heading's capitals and punctuation. GitHub's and Sphinx's do not."""
    return re.sub(r"[^\w#-]", "", unquote(anchor).lower())


def relinked(text: str, folder: str, new_target: Callable[[str], str | None]) -> str:
    """`folder` is the text's own. `new_target` gets a file's path; None leaves just the words."""

    def replace(link: re.Match[str]) -> str:
        words, target, anchor = link.groups("")
        path = posixpath.normpath(f"{folder}/{target}")
        if not (ROOT / path).exists():  # another site, or code that looks like a link
            return link[0]
        if (address := new_target(path)) is None:
            return words
        address += _slug(anchor)
        return f"[{words}]({address})" if link.re is INLINE else f"[{words}]: {address}"

    return DEFINITION.sub(replace, INLINE.sub(replace, text))
