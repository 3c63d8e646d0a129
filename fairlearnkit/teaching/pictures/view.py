"""An explorer as it stands on the page: controls, a picture, and the words around them."""

import html
from typing import Any

import ipywidgets as widgets

STILL = "A still picture. For its controls, choose Run ▸ Run All Cells."
WIDGET = "application/vnd.jupyter.widget-view+json"

# A page can outlive its kernel. The kernel then cannot take the controls away, so the style does.
_NO_KERNEL = (
    ".flk-explorer.jupyter-widgets-disconnected",
    ".jp-NotebookPanel:has(.jp-Notebook-ExecutionIndicator:is("
    "[data-status=disconnected], [data-status=connecting], [data-status=unknown], "
    "[data-status=dead])) .flk-explorer",
)
_STYLE = f"""<style>
.flk-explorer .flk-still {{ display: none }}
.flk-explorer::before, .flk-explorer .jupyter-widgets-disconnected::before {{ display: none }}
.flk-explorer .widget-html {{ height: auto }}
.flk-explorer .flk-controls {{ column-gap: 1.5em }}
.flk-explorer .widget-readout {{ flex: none; width: auto; min-width: 4.5em; max-width: none }}
.flk-explorer .widget-html-content {{ line-height: 1.4 }}
:is({", ".join(_NO_KERNEL)}) .flk-still {{ display: flex }}
:is({", ".join(_NO_KERNEL)}) .flk-controls {{ display: none }}
</style>"""


def _words(text: str, style: str = "", role: str = "note") -> str:
    """HTML in which `text` stays text."""
    start = f'<div class="mathjax_ignore" role="{role}" style="white-space: pre-wrap; {style}">'
    return text and f"{start}{html.escape(text)}</div>"


class View:
    def __init__(self, controls: dict[str, Any], noise_button: Any) -> None:
        for name, control in controls.items():
            control.description = control.description or name
            control.style.description_width = "initial"
            control.layout.width = control.layout.width or "26em"
        self.even_wrong = widgets.Checkbox(
            description="Run my code even though it failed its check",
            indent=False,
            layout={"display": "none", "width": "auto"},
        )
        row = [*controls.values(), *filter(None, [noise_button]), self.even_wrong]
        self.picture = widgets.Image(layout={"align_self": "flex-start", "max_width": "100%"})
        self.problem, self.numbers, self.credit = widgets.HTML(), widgets.HTML(), widgets.HTML()
        self.trouble = ""
        parts = [
            widgets.HTML(f"{_STYLE}<strong>{STILL}</strong>").add_class("flk-still"),
            widgets.Box(row, layout={"flex_flow": "row wrap"}).add_class("flk-controls"),
            self.problem,
            self.picture,
            self.numbers,
            self.credit,
        ]
        self.box = widgets.VBox(parts).add_class("flk-explorer")
        self._own = [self.box, *parts, self.even_wrong, *filter(None, [noise_button])]

    def as_output(self) -> dict[str, Any]:
        return {WIDGET: {"version_major": 2, "version_minor": 0, "model_id": self.box.model_id}}

    def show_frame(self, png: bytes, numbers: str, warning: str) -> None:
        self.numbers.value = _words(numbers, "font-family: var(--jp-code-font-family, monospace)")
        self.picture.value = png
        self.picture.layout.visibility = None
        self._tell(warning)

    def show_error(self, error: str) -> None:
        """Hide the last frame, which no longer answers to the controls."""
        self.numbers.value = ""
        self.picture.layout.visibility = "hidden"
        self._tell(error)

    def show_credit(self, credit: str, *, offer_wrong: bool) -> None:
        self.credit.value = _words(credit)
        self.even_wrong.layout.display = None if offer_wrong else "none"

    def close(self) -> None:
        for widget in self._own:
            widget.unobserve_all()
            widget.close()

    def _tell(self, trouble: str) -> None:
        self.trouble = trouble
        self.problem.value = _words(trouble, "color: var(--jp-error-color1, #d32f2f)", role="alert")
