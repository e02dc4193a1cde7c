"""A notebook shows the progress of a command as a bar under its cell."""

import sys
import time
from typing import Any

_SECONDS_BETWEEN_UPDATES = 0.25


class Bar:
    """It appears with the first report, and needs neither widgets nor scripts."""

    def __init__(self, units: str) -> None:
        self._units = units
        self._shown: Any = None
        self._updated = 0.0
        self._first: tuple[float, int] | None = None

    def __call__(self, done: int, total: int) -> None:
        now = time.monotonic()
        if done < total and self._shown and now - self._updated < _SECONDS_BETWEEN_UPDATES:
            return
        words = f"{done:,} of {total:,} {self._units} done"
        if self._first is None or done < self._first[1]:
            # Starting up and reading the cache say nothing of the pace.
            self._first = (now, done) if done else None
        elif self._first[1] < done < total:
            left = (now - self._first[0]) * (total - done) / (done - self._first[1])
            words += f", about {left:.0f} s left"
        html = f'<progress value="{done}" max="{total}"></progress> {words}'
        content, self._updated = {"text/html": html, "text/plain": words}, now
        if self._shown:
            self._shown.update(content, raw=True)
        else:
            display = sys.modules["IPython.display"].display
            self._shown = display(content, raw=True, display_id=True)


class NotebookBars(Bar):
    def __init__(self) -> None:
        super().__init__("fits")
        self.encoding = Bar("vectors")
        self.calling = Bar("calls")


def notebook_bars() -> NotebookBars | None:
    """The result is None outside a Jupyter kernel."""
    shell = sys.modules["IPython"].get_ipython() if "IPython.display" in sys.modules else None
    return NotebookBars() if getattr(shell, "kernel", None) else None
