"""For items, an error is told by an item's score, and shown by its reference and both outputs."""

from collections.abc import Mapping, Sequence

import numpy as np

from planner.core.folds import Rows
from planner.core.items import Items, Outputs, as_text
from planner.trust.results import EvaluationResult

NO_ANSWER = "(no answer)"


class ItemColumns(dict[str, Sequence[object]]):
    """These are the items' cells as text, together with what the systems gave."""

    def __init__(self, items: Items, outputs: Mapping[str, Outputs]) -> None:
        names = [name for name in (items.id_column, *items.inputs) if name is not None]
        super().__init__({name: list(map(_readable, items.cells[name])) for name in names})
        self._references, self._outputs = items.references, outputs

    def side_by_side(self, row: int) -> tuple[str, str, str]:
        """This returns the reference, the candidate's output and the strong baseline's."""
        ours, theirs = (_samples(self._outputs[key][row]) for key in ("candidate", "strong"))
        return _readable(self._references[row]), ours, theirs


def _readable(value: object) -> str:
    """Words and tags read best with only a space between them."""
    if isinstance(value, list) and all(isinstance(v, str) and len(v.split()) == 1 for v in value):
        return " ".join(value)
    return as_text(value)


def _samples(samples: Sequence[object]) -> str:
    shown = [_readable(output) or NO_ANSWER for output in samples]
    if len(shown) == 1:
        return shown[0]
    return "\n".join(f"({number}) {text}" for number, text in enumerate(shown, 1))


def goes_by_the_baseline(result: EvaluationResult) -> bool:
    """Hardly any translation gets a perfect score, so there an error is falling behind."""
    counting = result.hypothesis.measure(None).definition.counting
    return not (counting and counting.can_be_right)


def erring_places(result: EvaluationResult) -> Rows:
    """These are the places of the candidate's errors among the items that were scored."""
    metric = result.hypothesis.measure(None)
    ours, theirs = (result.predictions[k].first_seed[0].predicted for k in ("candidate", "strong"))
    perfect = metric.high if metric.higher_is_better else metric.low
    return np.flatnonzero(
        metric.sign * (ours - (theirs if goes_by_the_baseline(result) else perfect)) < -1e-9
    )
