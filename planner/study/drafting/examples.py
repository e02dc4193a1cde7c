"""The examples in `plans/` are the starting points for `init --like`.

The plans themselves are the only source of their text. This table says which files go with each,
and which of its keys carry over to a student's own data. `--help` reads it, so it imports nothing.
"""

from dataclasses import dataclass, field
from typing import Literal

Need = Literal[
    "classes",
    "two classes",
    "numbers",
    "text",
    "images",
    "text or images",
    "a seal",
    "a series",
    "tags",
]


@dataclass(frozen=True)
class Example:
    files: tuple[str, ...] = ()
    """These files are copied along with the plan."""
    generated: str = ""
    """`data/generate.py` writes this data set for it."""
    need: Need | None = None
    """A student's data has to hold this."""
    keeps: tuple[str, ...] = ()
    """These keys replace those of the draft that fits the student's data."""
    asks: dict[str, str | None] = field(default_factory=dict)
    """Only the student can fill these kept keys, so each has a question. None removes the key."""
    no_group_if: str = ""
    """This says when a group that `init` finds does not belong here. The student then decides."""


NO_EVENT = "none"
"""Given to `init` as the event, this says that the target is no time to an event."""

_NAME = "its name in reports"
_QUESTION = "this further question in one sentence"
_MARGIN = "how much worse is tolerable in the metric's units"

EXAMPLES = {
    "several-questions": Example(
        keeps=("hypotheses", "test.across"),
        asks={
            "hypotheses.neighbours.question": _QUESTION,
            "hypotheses.simpler.question": _QUESTION,
            "hypotheses.simpler.success.margin": _MARGIN,
        },
    ),
    "external-cohort": Example(
        generated="hospitals",
        no_group_if="that column names the sites",
        keeps=("splits",),
        asks={
            "splits.column": "the column that names the site or cohort",
            "splits.train": "a list of its values to train on",
            "splits.test": "a list of its values in the external cohort",
        },
    ),
    "official-split": Example(
        generated="benchmark",
        keeps=("splits",),
        asks={"splits.column": "the column that says train or validation or test"},
    ),
    "many-datasets": Example(keeps=("metric", "test")),
    "pretrained-encoder": Example(generated="reviews", need="text or images", keeps=("candidate",)),
    "images": Example(generated="shapes", need="images"),
    "prompts": Example(
        files=("prompts/few-shot.txt", "prompts/zero-shot.txt"),
        generated="answers",
        keeps=("splits", "candidate", "baselines.strong"),
        asks={
            f"{model}.{key}": what
            for model in ("candidate", "baselines.strong")
            for key, what in {
                "name": _NAME,
                "column": "the column with this prompt's answers",
                "files": "the file with this prompt; or delete this line",
            }.items()
        },
    ),
    "items": Example(generated="translations"),
    "external": Example(
        files=("data/sensors.csv", "train_elsewhere.py"),
        keeps=("splits", "candidate"),
        asks={"candidate.name": _NAME, "candidate.description": "the model and how it is tuned"},
    ),
    "sealed-labels": Example(generated="members", need="a seal"),
    "demo": Example(
        keeps=("people", "splits"),
        asks={"people.student": "your name", "people.supervisor": "your supervisor's name"},
    ),
    "many-classes": Example(
        need="classes",
        keeps=("baselines.others", "ablations"),
        asks={
            "ablations.0.name": _NAME,
            "ablations.0.drop_features": "a column to do without",
            "ablations.1": None,
        },
    ),
    "regression": Example(
        need="numbers",
        keeps=("candidate", "baselines", "success"),
        asks={
            "candidate.name": _NAME,
            "candidate.features": "a list of the columns that it may see",
            "baselines.strong.name": _NAME,
            "success.margin": _MARGIN,
        },
    ),
    "five-by-two": Example(keeps=("splits", "test")),
    "holdout": Example(keeps=("splits", "success.gain_judged_by")),
    "cost-threshold": Example(
        need="two classes",
        keeps=("splits", "metric", "baselines.trivial", "selection"),
        asks={
            "metric.costs.false_positive": "the cost of a false alarm",
            "metric.costs.false_negative": "the cost of a missed case",
        },
    ),
    "resampling": Example(
        need="two classes", keeps=("metric", "candidate", "baselines", "selection")
    ),
    "grouped": Example(
        files=("data/visits.csv",),
        keeps=("splits", "test"),
        asks={"splits.group": "the column of ids that several rows share"},
    ),
    "time": Example(
        files=("data/sales.csv",),
        no_group_if="you predict for ones that training has seen",
        keeps=("splits",),
        asks={
            "splits.order_by": "the column of dates or times",
            "splits.gap": "the distinct times between training and test rows such as 0",
        },
    ),
    "forecast": Example(files=("data/bakeries.csv",), need="a series"),
    "survival": Example(generated="follow_up"),
    "text": Example(files=("data/tickets.csv",), need="text"),
    "multi-label": Example(generated="articles", need="tags"),
    "own-code": Example(
        files=("models.py",),
        keeps=("candidate",),
        asks={
            "candidate.name": _NAME,
            "candidate.code": "FILE.py:FUNCTION that returns an unfitted estimator",
            "candidate.tune": None,
        },
    ),
    "pending": Example(files=("data/generate.py",)),
}
