"""Choose the settings of an explorer that are drawn ahead."""

import math
import re
from dataclasses import dataclass
from itertools import product
from typing import Any

import ipywidgets as widgets
import numpy as np

MOST_FRAMES = 320  # for one explorer, unless the settings that its text speaks of need more
NOISE_DRAWS = 4
SHORT_LIST = 8  # so few values were each chosen by the lesson's author, and all are kept
NUMBER = re.compile(r"(?<![\w.])[-−]?\d[\d,]*+(?:\.\d+)?+(?!%)")  # a percentage is a result


@dataclass
class Axis:
    """One thing that the reader can move. A range slider makes two, one for each of its ends."""

    kind: str  # "slider", "menu", "box", "noise", or a range's "low" or "high"
    name: str  # of the control
    description: str
    values: list[Any]
    labels: list[str]
    start: int
    kept: set[int]  # places among the values

    def places_of(self, numbers: set[float]) -> set[int]:
        return {
            place
            for place, value in enumerate(self.values)
            if isinstance(value, int | float | np.number) and round(float(value), 6) in numbers
        }

    def middle_of_widest_gap(self) -> int:
        places = range(len(self.values))
        return max(places, key=lambda place: min(abs(place - kept) for kept in self.kept))


def numbers_in(text: str) -> set[float]:
    written = NUMBER.findall(text.replace("{,}", ","))
    return {float(number.replace(",", "").replace("−", "-")) for number in written}


def _axes_of(name: str, control: Any) -> list[Axis]:
    def axis(kind: str, values: list[Any], labels: list[str], start: int) -> Axis:
        return Axis(kind, name, control.description, values, labels, start, {start})

    if isinstance(control, widgets.Checkbox):
        return [axis("box", [False, True], ["no", "yes"], int(control.value))]
    if hasattr(control, "options"):
        kind = "slider" if isinstance(control, widgets.SelectionSlider) else "menu"
        return [axis(kind, *_values_and_labels(control), control.index)]

    steps = round((control.max - control.min) / control.step)
    values = [round(control.min + step * control.step, 9) + 0 for step in range(steps + 1)]
    labels = [format(value, control.readout_format).replace("-", "−") for value in values]
    ends = ["low", "high"] if isinstance(control.value, tuple) else ["slider"]
    starts = [int(np.abs(np.subtract(values, end)).argmin()) for end in np.ravel(control.value)]
    return [axis(kind, values, labels, start) for kind, start in zip(ends, starts)]


def _values_and_labels(control: Any) -> tuple[list[Any], list[str]]:
    options = control.options
    if isinstance(options, dict):
        options = options.items()
    pairs = [option if isinstance(option, tuple) else (option, option) for option in options]
    return [value for _, value in pairs], [str(label) for label, _ in pairs]


def _size(axes: list[Axis]) -> int:
    return math.prod(len(axis.kept) for axis in axes)


def _keep_if_room(axes: list[Axis], axis: Axis, place: int) -> bool:
    has_room = _size(axes) // len(axis.kept) * len(axis.kept | {place}) <= MOST_FRAMES
    if has_room:
        axis.kept.add(place)
    return has_room


def thinned(controls: dict[str, Any], has_noise: bool, text: str) -> list[Axis]:
    """Each axis, with its start, the values that `text` mentions, and as many others as fit."""
    axes = [axis for name, control in controls.items() for axis in _axes_of(name, control)]
    for axis in axes:
        is_list = axis.kind == "menu" or len(axis.values) <= SHORT_LIST
        axis.kept |= set(range(len(axis.values))) if is_list else axis.places_of(numbers_in(text))
        if len(axis.kept) == 1:
            axis.kept.add(axis.middle_of_widest_gap())
    sliders = list(axes)
    if has_noise:
        draws = list(range(NOISE_DRAWS))
        axes.append(Axis("noise", "rng", "New noise", draws, list(map(str, draws)), 0, {0, 1}))
    for growing in sliders, axes:  # more draws of the noise only if all the settings fit
        while any(
            _keep_if_room(axes, axis, axis.middle_of_widest_gap())
            for axis in sorted(growing, key=lambda axis: len(axis.kept))
            if len(axis.kept) < len(axis.values)
        ):
            pass
    return axes


def settings(axes: list[Axis]) -> list[dict[str, Any] | None]:
    """The controls' values for each frame, the last axis fastest. None if a range is crossed."""
    return [_setting(axes, places) for places in product(*(sorted(axis.kept) for axis in axes))]


def _setting(axes: list[Axis], places: tuple[int, ...]) -> dict[str, Any] | None:
    setting: dict[str, Any] = {}
    for axis, place in zip(axes, places):
        value = axis.values[place]
        if axis.kind == "high" and setting[axis.name] > value:
            return None
        setting[axis.name] = (setting[axis.name], value) if axis.kind == "high" else value
    return setting


def for_the_page(axis: Axis) -> dict[str, Any]:
    kept = sorted(axis.kept)
    return {
        "kind": axis.kind,
        "description": axis.description,
        "labels": [axis.labels[place] for place in kept],
        "start": kept.index(axis.start),
        "is_thinned": len(kept) < len(axis.values) and axis.kind != "noise",
    }
