"""Many panels are drawn by several processes, since one takes a tenth of a second for each."""

import os
import pickle
import subprocess
import sys
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from planner.report.document import Panel

_WORTH_A_PROCESS = 15
"""A further process must load matplotlib first, so it needs this many panels to pay."""
_MOST_PROCESSES = 4


def draw_all(panels: Sequence[Panel], kind: str) -> dict[Panel, bytes]:
    """`kind` is svg, pdf or png. The bytes are the same whichever process draws them."""
    count = min(len(panels) // _WORTH_A_PROCESS, _MOST_PROCESSES)
    if count > 1:
        import joblib

        count = min(count, joblib.cpu_count())
    if count <= 1:
        return dict(zip(panels, _draw(panels, kind), strict=True))
    own, *others = (panels[start::count] for start in range(count))
    with ThreadPoolExecutor(len(others)) as threads:
        answers = [threads.submit(_draw_elsewhere, share, kind) for share in others]
        drawn = dict(zip(own, _draw(own, kind), strict=True))
    for share, answer in zip(others, answers, strict=True):
        # What another process could not draw is drawn here, where any real fault then shows.
        images, warned = (_draw(share, kind), []) if answer.exception() else answer.result()
        drawn.update(zip(share, images, strict=True))
        for message in warned:
            warnings.warn(message, stacklevel=2)
    return drawn


def _draw(panels: Sequence[Panel], kind: str) -> list[bytes]:
    if not panels:
        return []  # without loading matplotlib
    from planner.report.figures import canvas

    return [canvas.svg(p).encode() if kind == "svg" else canvas.printable(p, kind) for p in panels]


def _draw_elsewhere(panels: Sequence[Panel], kind: str) -> tuple[list[bytes], list[Warning]]:
    """With -P no file of the working folder is imported, and that may be a stranger's bundle."""
    import cloudpickle

    answer = subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=cloudpickle.dumps((panels, kind)),
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        capture_output=True,
        check=True,
    )
    images, warned = pickle.loads(answer.stdout)
    return images, warned


if __name__ == "__main__":
    with warnings.catch_warnings(record=True) as caught:
        images = _draw(*pickle.load(sys.stdin.buffer))
    pickle.dump((images, [each.message for each in caught]), sys.stdout.buffer)
