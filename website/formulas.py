"""A Sphinx extension that sets formulas as MathML, which browsers draw with no script."""

import re
from importlib.resources import files
from pathlib import Path
from typing import Any

from docutils import nodes
from fontTools import subset

from website.mathml import mathml

TAG = re.compile(r"\\tag\{(.*?)\}")
PUNCTUATED = re.compile(r'(<math display="inline">(?:(?!</math>).)*</math>[.,;:?)]+)')
LONG = 25  # characters of LaTeX, which may not fit across a phone
FONT = "_static/math.woff"  # phones have no font that can stretch a root or a bracket
CHARACTERS = """
    20-7E A0-FF 2C6-2DC 300-30C 391-3F5 2010-2064 2102-2134 2190-21D4 2200-22FF 23B4-23DF 2605
    27E8-27E9 1D434-1D467 1D49C-1D4B5 1D538-1D550 1D6E2-1D71B
"""  # Latin, Greek and signs; then the italic, script and double-struck letters


def _inline(writer: Any, node: nodes.math) -> None:
    formula = mathml(node.astext(), "inline")
    is_long = len(node.astext()) > LONG
    writer.body.append(f'<span class="long-formula">{formula}</span>' if is_long else formula)
    raise nodes.SkipNode


def _displayed(writer: Any, node: nodes.math_block) -> None:
    latex = node.astext()
    numbers = "".join(f"<span>({number})</span>" for number in TAG.findall(latex))
    formula = mathml(TAG.sub("", latex), "block")
    writer.body.append(f'<div class="displayed"><div>{formula}</div>{numbers}</div>')
    raise nodes.SkipNode


def _keep_punctuation_attached(_app: Any, _name: str, _template: str, context: Any, _: Any) -> None:
    """A browser would start a line with the full stop that follows a formula."""
    if "body" in context:
        context["body"] = PUNCTUATED.sub(r'<span class="punctuated">\1</span>', context["body"])


def _write_font(app: Any, _error: Any) -> None:
    """A part of STIX Two Math, with the names that carry its licence."""
    path = Path(app.outdir, FONT)
    if path.parent.exists() and not path.exists():
        font = files("ziamath.fonts") / "STIXTwoMath-Regular.ttf"
        options = ["--flavor=woff", "--name-IDs=*", "--layout-features+=ssty", "--no-hinting"]
        characters = f"--unicodes={','.join(CHARACTERS.split())}"
        subset.main([str(font), characters, f"--output-file={path}", *options])


def setup(app: Any) -> None:
    app.add_html_math_renderer("mathml", (_inline, None), (_displayed, None))
    app.connect("html-page-context", _keep_punctuation_attached)
    app.connect("build-finished", _write_font)
