"""This module defines the plan's sections `data` and `slices`."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationError,
    field_serializer,
    field_validator,
)

from planner.core.target import Target
from planner.core.values import (
    Amount,
    AnyCase,
    ByName,
    Count,
    Label,
    LabelSet,
    Number,
    Parameters,
    PlanSection,
    PlanText,
    Several,
    Whole,
)
from planner.core.words import listing
from planner.plan.column_types import StatedType
from planner.targets import KINDS, TASKS, target_of

MOST_LAGS = 1_000

Duplicates = Literal["keep", "same_fold", "drop"]

DESCRIPTIVE_KEYS = ("name", "source", "description", "row_noun", "group_noun", "time_noun", "unit")
"""These keys of `data` hold only words for a reader, and decide nothing."""

Markers = tuple[str, ...] | dict[str, tuple[str, ...]]
"""The markers of a missing value hold for every column, or are listed by column."""

_WrittenMarkers = LabelSet | Annotated[dict[Label, LabelSet], ByName]
_MARKERS: TypeAdapter[Markers] = TypeAdapter(_WrittenMarkers)


def _markers(given: Any) -> Markers:
    try:
        return _MARKERS.validate_python(given) or ()
    except ValidationError:
        raise ValueError("it must be a list such as [NA], or by column {age: [NA, -1]}") from None


_WrittenColumns = PlanText | Annotated[tuple[PlanText, ...], Field(min_length=1)]
_COLUMNS: TypeAdapter[str | tuple[str, ...]] = TypeAdapter(_WrittenColumns)


def _columns(given: Any) -> str | tuple[str, ...]:
    try:
        names = _COLUMNS.validate_python(given)
    except ValidationError:
        raise ValueError("it must be the name of a column, or a list of such names") from None
    return names[0] if isinstance(names, tuple) and len(names) == 1 else names


def markers_of(missing: Markers, column: str) -> tuple[str, ...]:
    return missing.get(column, ()) if isinstance(missing, dict) else missing


class Read(PlanSection):
    """How to read the file. What is left unset is settled from the file, then frozen."""

    separator: str | None = None
    """One character, `tab`, or `whitespace` for runs of spaces."""
    quoting: Annotated[Literal["standard", "none"], AnyCase] | None = None
    """`none` treats quotation marks as ordinary characters."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark."""
    encoding: Annotated[str, AnyCase] = "utf-8"
    """The text encoding, such as `cp1252` or `utf-16`."""
    sheet: Label | None = None
    """The worksheet's name."""
    header_row: Count | None = None
    """The line that holds the column names, from 1."""
    heading_row: Count | None = None
    """A line of headings above the names. It completes those that repeat or are empty."""
    extra_header_rows: Annotated[Whole, Field(ge=0)] | None = None
    """How many rows below the column names are no data, such as a survey's questions."""
    skip_footer: Annotated[Whole, Field(ge=0)] | None = None
    """How many rows at the end are no data, such as a totals row."""
    date_order: Annotated[Literal["day_first", "month_first"], AnyCase] | None = None
    """How to read a date such as 01/02/2024."""
    bracket_negatives: bool | None = None
    """Whether (1.25) is -1.25."""
    member: Label | None = None
    """The table's name in a zip archive."""
    value_labels: bool | None = None
    """`false` reads the codes of an SPSS or Stata file in place of their labels."""


class Pending(PlanSection):
    """What is expected of data that does not exist yet."""

    min_rows: Count
    """The fewest rows."""
    max_rows: Count | None = None
    """The most rows."""
    columns: LabelSet = ()
    """Columns that it will have."""
    prevalence: tuple[Amount, Amount] | None = None
    """The lowest and highest share of the positive class."""
    groups: Count | None = None
    """The fewest groups, where `splits.group` names them."""


class SplitFiles(PlanSection):
    """Tables with the same columns, relative to the plan, which are read in this order."""

    train: PlanText
    """The training rows."""
    validation: PlanText | None = None
    """The rows on which settings are chosen."""
    test: PlanText
    """The test rows."""

    @field_validator("*")
    @classmethod
    def _forward_slashes(cls, path: str) -> str:
        return path.replace("\\", "/")


if TYPE_CHECKING:
    _TaskName = str
else:
    _TaskName = Literal[TASKS]


def _describe_tasks() -> str:
    *first, last = dict.fromkeys(f"`{kind.task}` {kind.when_to_use}".strip() for kind in KINDS)
    return f"{', '.join(first)}, or {last}."


class Data(PlanSection):
    """Where the rows come from, and what their columns mean."""

    file: PlanText | None = None
    """The file that holds the data. Its path starts from the plan's folder."""
    files: SplitFiles | None = None
    """One table for each part of a split that comes with the data."""
    folder: PlanText | None = None
    """A folder with one sub-folder for each class. It gives the columns `file` and `label`."""
    file_columns: LabelSet | None = None
    """Columns that hold paths of files, relative to the table."""
    builtin: Annotated[str, AnyCase] | None = None
    """A data set shipped in scikit-learn, such as `breast_cancer`."""
    generate: Annotated[dict[str, Parameters], Field(min_length=1, max_length=1)] | None = None
    """A scikit-learn generator with its parameters."""
    pending: Pending | None = None
    """What is expected of data that does not exist yet, and is added later with `planner bind`."""
    seal: PlanText | None = None
    """The `seal.json` that came with a file whose test labels a keeper holds."""
    only: Annotated[dict[PlanText, LabelSet], ByName] | None = None
    """Only the rows with these values are used, as `{column: [values]}`."""
    task: Annotated[_TaskName, AnyCase] = Field(description=_describe_tasks())
    target: Annotated[str | tuple[str, ...], BeforeValidator(_columns, _WrittenColumns)] = ""
    """The column to predict. Tags may have a 0/1 column each. For `items`: the right answers."""
    id: PlanText | None = None
    """For `items`: the column of unique ids, on which files of outputs are joined."""
    tag_separator: Annotated[str, Field(min_length=1)] | None = None
    """What joins the tags in a cell of a `multilabel` target, such as `|`. Lists need none."""
    event: PlanText | None = None
    """For `survival`, the column that says whether the event was seen. `target` is the time."""
    positive: Label | None = None
    """The class of interest, or the value which says that the event was seen."""
    order: Several[Label] | None = None
    """The classes from lowest to highest."""
    features: Several[Label] | None = None
    """The columns that models may see. Default: all others."""
    lags: Several[Count] | None = None
    """The models see the target of so many time steps earlier, named as in `sales_lag7`."""
    exclude: LabelSet = ()
    """Columns that no model may see."""
    categorical: LabelSet = ()
    """Columns to treat as categories although they hold numbers."""
    types: Annotated[dict[Label, StatedType], ByName] | None = None
    """By column, the pandas type with which the author's code gets it."""
    missing: Annotated[Markers, BeforeValidator(_markers, _WrittenMarkers)] = ()
    """Markers of a missing value, besides the empty cell: a list, or a list for each column."""
    relabel: Annotated[dict[Label, Label], ByName] = Field(default_factory=dict)
    """Target labels to read as another label, such as `{Yes: yes}`."""
    missing_target: Annotated[Literal["refuse", "drop"], AnyCase] = "refuse"
    """Whether a row with no target stops the study (`refuse`) or is left out (`drop`)."""
    columns: Several[Label] | None = None
    """Column names for a file with no header."""
    read: Read = Read()
    duplicates: Annotated[Duplicates, AnyCase] = "keep"
    """Whether repeated rows count apart (`keep`), stay in one fold (`same_fold`) or go (`drop`)."""
    prior_exposure: PlanText | None = None
    """What the author has already seen of this data."""
    saw_results: bool | None = None
    """`true` if a result on these rows was seen by other means. The study is then exploratory."""
    name: PlanText | None = None
    """The data's name, for citing it."""
    source: PlanText | None = None
    """Where it was published."""
    description: PlanText | None = None
    """The author's sentences for the chapter, on where the rows come from."""
    row_noun: PlanText | None = None
    """What one row is, such as `visit`. An irregular plural follows a slash: `child/children`."""
    group_noun: PlanText | None = None
    """What one group of `splits.group` is, such as `patient`."""
    time_noun: PlanText | None = None
    """What one time of `splits.order_by` is, such as `day`."""
    unit: PlanText | None = None
    """The unit of a numerical target, as it follows a number, such as `kg` or `euros`."""

    @property
    def paths(self) -> dict[str, str]:
        """The tables go by part. A single table, or a folder, has the empty name."""
        if self.files:
            return {part: path for part, path in self.files if path}
        return {"": single} if (single := self.file or self.folder) else {}

    @property
    def kind(self) -> Target:
        """The kind of target, as far as it is known without the data."""
        return target_of(self.task)

    @property
    def target_columns(self) -> tuple[tuple[str, str], ...]:
        """These are the columns that hold the target, each after the field that names it."""
        names = (self.target,) if isinstance(self.target, str) else self.target
        columns = tuple(("data.target", name) for name in names if name)
        return (*columns, ("data.event", self.event)) if columns and self.event else columns

    @property
    def target_names(self) -> tuple[str, ...]:
        return tuple(name for _, name in self.target_columns)

    @property
    def target_name(self) -> str:
        """This is what a text calls the target."""
        return self.target if isinstance(self.target, str) else listing(self.target, 8)

    @field_serializer("target")
    def _none_is_unset(self, target: str | tuple[str, ...]) -> str | tuple[str, ...] | None:
        return target or None

    @field_validator("file", "folder", "seal")
    @classmethod
    def _forward_slashes(cls, path: str) -> str:
        return path.replace("\\", "/")

    @field_validator("saw_results")
    @classmethod
    def _false_is_unset(cls, saw: bool) -> bool | None:
        return saw or None

    @field_validator("lags")
    @classmethod
    def _ascending(cls, lags: tuple[int, ...]) -> tuple[int, ...] | None:
        if len(lags) > MOST_LAGS:
            raise ValueError(f"it may list {MOST_LAGS:,} lags at most")
        return tuple(sorted(set(lags))) or None

    @field_validator("types")
    @classmethod
    def _no_types_is_unset(cls, types: dict[str, Any]) -> dict[str, Any] | None:
        return types or None

    @field_validator("only")
    @classmethod
    def _empty_is_unset(cls, only: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]] | None:
        return only or None


class Slice(PlanSection):
    """One way to divide the rows when looking for weak spots."""

    column: PlanText | None = None
    """Slice by this column's values, or by bands of them."""
    length_of: PlanText | None = None
    """Slice by bands of this column's length in characters."""
    cuts: Several[Number] | None = None
    """Band edges, ascending. A value equal to a cut falls in the lower band."""
    labels: Several[PlanText] | None = None
    """Names for the bands, one more than the cuts."""
