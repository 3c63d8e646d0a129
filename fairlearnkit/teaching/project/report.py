"""Write the audit that a student hands in: one HTML file, with counts but nobody's row."""

import base64
import io
import platform
import re
import textwrap
import warnings
from collections.abc import Callable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np

from fairlearnkit.fairness.report import FairnessReport
from fairlearnkit.files import write_new
from fairlearnkit.plotting import ROW_INCHES
from fairlearnkit.teaching.own_file import Project
from fairlearnkit.teaching.pages import rendered
from fairlearnkit.teaching.pictures.plots import COLOURS, MARKERS, new_figure, styled
from fairlearnkit.teaching.project import findings, reach
from fairlearnkit.teaching.project.findings import FinalTest, Plan
from fairlearnkit.teaching.project.frontiers import Frontiers
from fairlearnkit.teaching.project.rare_values import QUOTING_OPTIONS, withheld
from fairlearnkit.validation import listed

PARTS = ["name", "question", "data", "audit", "choice", "result", "advice", "private study"]
PACKAGES = ["fairlearnkit", "numpy", "pandas", "scikit-learn", "scipy"]
# The browser sets the words, in any script. With a fixed salt the same picture has the same bytes.
SVG: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "report"}


def _picture(draw: Callable[[Any], Any], panels: int, size: tuple[float, float]) -> str:
    """As an address that holds the picture itself, so that the page needs no other file."""
    svg = io.BytesIO()
    with styled(), mpl.rc_context(SVG), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure, axes = new_figure(panels, size)
        draw(axes)
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"


def _rates_picture(reports: Mapping[str, FairnessReport]) -> str:
    """A panel for each report, under its title and on one scale."""

    def draw(axes: Any) -> None:
        panels = axes if len(reports) > 1 else [axes]
        for ax, (title, report) in zip(panels, reports.items()):
            report.plot(ax=ax).set(title=title, xlabel="rate", xlim=(-0.02, 1.02))
            ax.grid(axis="y", visible=False)
            ax.label_outer()

    groups = len(next(iter(reports.values())).counts)
    return _picture(draw, len(reports), (8, 1 + ROW_INCHES * 3 * (groups + 1)))


def _comparisons_picture(reports: Mapping[str, FairnessReport], project: Project) -> str:
    """The three rates' gaps in one panel, and their ratios in another."""
    rates = list(findings.RATES)

    def draw(axes: Any) -> None:
        for shift, (name, report) in enumerate(reports.items()):
            intervals = report.intervals(metrics=rates)
            places = np.arange(len(rates)) + 0.3 * (shift - (len(reports) - 1) / 2)
            for ax, row in zip(axes, (-1, -2)):
                estimate, low, high = np.transpose(
                    [intervals.loc[rate].iloc[row] for rate in rates]
                )
                ax.hlines(places, low, high, color=COLOURS[shift])
                ax.plot(estimate, places, MARKERS[shift], color=COLOURS[shift], label=name)
        gaps, ratios = axes
        limited = rates.index(project.metric)
        gaps.vlines(project.limit, limited - 0.45, limited + 0.45, "black", "dashed", lw=1)
        rows = {"yticks": range(len(rates)), "ylim": (len(rates) - 0.5, -0.5)}
        gaps.set(xlabel="gap (0 is even)", xlim=-0.01, **rows, yticklabels=findings.RATES.values())
        ratios.set(xlabel="ratio (1 is even)", xlim=(-0.02, 1.02), **rows, yticklabels=[])
        if len(reports) > 1:
            ratios.legend(loc="upper left", bbox_to_anchor=(1, 1))

    return _picture(draw, 2, (8, 1.9))


def _tidied(answers: Any) -> dict[str, list[str]]:
    """Each answer's paragraphs. One under another heading would be lost, so it is refused."""
    if not isinstance(answers, Mapping) or not all(isinstance(a, str) for a in answers.values()):
        raise ValueError("answers must be a dict of texts, each between its triple quotes.")
    if unknown := [part for part in answers if part not in PARTS]:
        raise ValueError(
            f"The report has no part {listed(unknown)}. Its parts are {listed(PARTS)}."
        )
    texts = {part: textwrap.dedent(answers.get(part, "")).strip() for part in PARTS}
    return {part: re.split(r"\n\s*\n", text) if text else [] for part, text in texts.items()}


def _settings_to_show(project: Project, others: Mapping[str, Any]) -> dict[str, str]:
    shown = {name: repr(value) for name, value in {**project.settings, **others}.items()}
    for name in shown.keys() & QUOTING_OPTIONS:
        shown[name] = withheld(shown[name], project.rare)
    return shown


def write_report(
    project: Project,
    answers: Mapping[str, str],
    *,
    audit: FairnessReport,
    frontiers: Frontiers,
    chosen: tuple[str, float],
    final: FinalTest | None,
    plan: Plan,
    settings: Mapping[str, Any],
) -> None:
    """Write the report in the working folder. `final` is None while the test rows are locked.

    An earlier report is never replaced: the new one gets a number, unless it is just the same.
    """
    if (limit := project.limit) is None:
        raise ValueError(
            "The report needs your limit: add limit=LIMIT to the call of open_project."
        )
    train, test = project.train, project.test
    if train is None or test is None:
        raise ValueError(f"There is no report yet. {project.problem}")
    paragraphs = _tidied(answers)
    panels = len(frontiers.by_method)
    tested = {"before": final.before, "after": final.after} if final else {}
    page = rendered(
        "report.html",
        project=project,
        answers=paragraphs,
        findings=findings,
        reach=reach.of_the_split(train, test, project.metric, audit.overall[project.metric], limit),
        audit=audit,
        audit_picture=_rates_picture({"": audit}),
        audit_comparisons=_comparisons_picture({"": audit}, project),
        frontiers=frontiers,
        chosen=chosen,
        frontier_picture=_picture(
            lambda axes: frontiers.draw(axes, limit, chosen), panels, (9, 3.8)
        ),
        final=final,
        final_picture=final and _rates_picture(tested),
        final_comparisons=final and _comparisons_picture(tested, project),
        plan=plan,
        settings=_settings_to_show(project, settings),
        versions={
            "Python": platform.python_version(),
            **{name: version(name) for name in PACKAGES},
        },
    )
    stem = "stand-in" if project.is_stand_in else Path(project.settings["path"]).stem
    path, is_new = write_new(Path(f"report-{stem}.html"), page.encode(errors="replace"))
    print(f"✓ Wrote {path}, beside this notebook." if is_new else f"✓ {path} is up to date.")
    if blank := [part for part in PARTS if not paragraphs[part]]:
        print(f"○ Marked as blank: {', '.join(blank)}.")
    if final is None:
        print("○ It has no result yet, because the test rows are locked.")
        print("  Choose in section 3, set CHOSEN = True, and run all the cells from there down.")
