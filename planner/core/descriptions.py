"""These types hold what a lock says about its data and its models."""

import hashlib
from dataclasses import dataclass, field
from typing import Any, Literal

MAIN = "main"
"""This is the key of the evaluation that the top level of a plan describes."""

SALTED = "salted:"
"""This opens a column's digest that also depends on the cells of all features."""

TaskType = Literal["classification", "regression", "survival"]
ColumnKind = Literal["number", "category", "text", "date", "file"]
Role = Literal["candidate", "strong", "trivial", "baseline", "ablation"]
SECONDARY_ROLES = ("baseline", "ablation")


@dataclass(frozen=True)
class ColumnRecord:
    name: str
    kind: ColumnKind
    digest: str
    missing: tuple[int, ...] = ()
    """This counts the empty cells of each class, and is empty where there are none.

    Regression and sealed labels have one count for all rows.
    """


@dataclass(frozen=True)
class Seal:
    """A seal holds what a student knows of the test labels that a keeper withholds."""

    commitment: str
    data: str
    """This is the digest of the student's file, with LF line ends."""
    target: str
    task: str
    rows: int
    test_rows: int
    values: dict[str, float] = field(default_factory=dict)
    """The plan reads each class of the keeper's as an index into its classes, or as a number."""


@dataclass(frozen=True)
class DataRecord:
    """This record holds the fingerprint of the data, and how it was read."""

    rows: int
    bytes_digest: str | None
    """It is None for built-in and generated data."""
    rows_digest: str
    """It covers the used columns, and does not depend on the order of the rows."""
    reading: dict[str, Any]
    """These settings were settled in reading. They have the names of `data.read`, if any."""
    features: tuple[str, ...]
    unused: tuple[str, ...]
    """No model sees these columns of the file. The target is not listed."""
    classes: tuple[str, ...]
    class_counts: tuple[int, ...]
    columns: tuple[ColumnRecord, ...]
    """These are all used columns: features, target, group, time and slice columns."""
    seal: Seal | None = None
    """With a seal, the counts by class leave out the test rows."""
    left_out: dict[str, int] = field(default_factory=dict)
    """This counts the source's rows that are not among `rows`, by cause, such as `no_target`."""
    files_digest: str | None = None
    """It covers the stored listing of the files that rows name."""
    time_step: str | None = None
    """In a forecast, this says how long one time is, such as "one day"."""


@dataclass(frozen=True)
class StepRecord:
    step: str
    estimator: str
    """This is the name of the class, such as `LogisticRegression`."""
    parameters: dict[str, Any]
    """Every parameter is here, defaults included, as a plain and finite YAML value."""


@dataclass(frozen=True)
class ModelRecord:
    name: str
    role: Role
    budget: int
    """The search tries so many settings. An untuned model has 1."""
    steps: tuple[StepRecord, ...] = ()
    """A student's own code and a model that is trained elsewhere have none."""
    sampled: tuple[dict[str, Any], ...] = ()
    """A random search drew these settings. They are kept so that a rerun never draws again."""
    outputs: str | None = None
    """This is the digest of the outputs that a file supplies for the items."""


@dataclass(frozen=True)
class EncoderPin:
    """A pin names the weights that `model` and `revision` of an `embed` step stood for."""

    model: str
    revision: str | None
    commit: str | None
    """This is the commit on the hub. It is None for a folder."""
    files: dict[str, str]
    """These are the digests of its weights and settings."""

    @property
    def fingerprint(self) -> str:
        """The fingerprint covers all of its files, and is short enough to quote."""
        return hashlib.sha256(ascii(sorted(self.files.items())).encode()).hexdigest()[:16]

    @property
    def place(self) -> str:
        """This is the path of a folder, relative to the plan."""
        return self.model.replace("\\", "/")


@dataclass(frozen=True)
class SliceCount:
    slicing: str
    label: str
    rows: int
    positives: int | None = None
