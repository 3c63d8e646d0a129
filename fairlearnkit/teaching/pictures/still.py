"""Keep what a notebook saves of an explorer up to date with its controls.

The still travels in an empty output of its own. Rewriting the widget's output would rebuild the
sliders under the student's hand.
"""

import asyncio
from collections.abc import Callable
from typing import Any

from IPython.display import display

NOTHING = {"text/html": "<span></span>", "text/plain": ""}
PAUSE = 0.25  # seconds without a move. Sending a still with every frame would slow the sliders.


def setting_in_words(control: Any) -> str:
    value = getattr(control, "label", control.value)  # what a menu shows
    ends = value if isinstance(value, tuple) else [value]
    shown = [f"{end:.6g}" if isinstance(end, float) else str(end) for end in ends]
    return f"{control.description} = {' to '.join(shown)}"


class Still:
    def __init__(self, metadata: Callable[[], dict[str, Any]]) -> None:
        self.metadata = metadata
        self.handle = display(NOTHING, metadata=metadata(), raw=True, display_id=True)
        self.timer: asyncio.TimerHandle | None = None

    def update_soon(self) -> None:
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:  # no kernel, and so no notebook to save
            return
        if self.timer:
            self.timer.cancel()
        self.timer = loop.call_later(PAUSE, self._update)

    def _update(self) -> None:
        self.handle.update(NOTHING, metadata=self.metadata(), raw=True)
