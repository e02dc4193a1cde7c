"""What every kind of target can do. The kinds themselves are in `planner.targets`.

A label is what a kind stores for one row: an index into its classes, a number, or a row of
numbers. The last is called a wide label, and an array of them has one line for each row.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from planner.core.descriptions import TaskType
from planner.core.errors import PlanError
from planner.core.findings import Finding
from planner.core.folds import Codes, Folds, Rows
from planner.core.target_wording import TargetWording

if TYPE_CHECKING:
    from planner.core.predictions import ModelPredictions

Labels = NDArray[Any]

Use = Literal["column", "supervised_step", "sampler", "training", "error_review"]
"""These are the things that a study may ask for, and that some kind of target cannot give."""

NO_ANSWER = -1
"""This stands in for a predicted class. It is a miss for the true class, and no class itself."""

RARE = 0.4
"""A class is rare below this part of an even share: 20% of two classes."""

MOST_NUMBERED_CLASSES = 10
"""A column with more distinct numbers is taken for a quantity."""


def in_seeded_order(rows: Rows, seed: int) -> Rows:
    """This shuffles the places of errors, and keeps only the first error of each row."""
    _, first = np.unique(rows, return_index=True)
    # NumPy has frozen this generator, so a sheet still matches after an upgrade.
    return first[np.random.RandomState(seed).permutation(len(first))]


class TargetColumn(Protocol):
    """These are the target's cells in the data file, which a kind reads in one of these ways."""

    @property
    def name(self) -> str: ...

    @property
    def others(self) -> "tuple[TargetColumn, ...]":
        """These are the further columns of a target that the plan spreads over several."""

    def setting(self, key: str) -> Any:
        """This returns the value of a key under the plan's `data`."""

    def cells(self) -> list[str | None]:
        """This returns each row's text as it was written, or None for a marker of missing."""

    def numbers(self) -> Labels:
        """This returns each row's number, or NaN where it has none. Other cells are refused."""

    def events(self) -> Labels:
        """This returns 1 for `data.positive`, 0 for the one other value, and NaN for none."""

    def classes(self) -> tuple[Labels, tuple[str, ...]]:
        """This returns each row's index into the classes, or -1 where it has none, and
        the classes.
        """

    def refusal(self, row: int, must_hold: str, fix: str) -> PlanError:
        """This returns the error that names this row's cell as one that the target cannot hold."""


@dataclass(frozen=True)
class TrivialBaseline:
    parameters: Mapping[str, Any]
    """These are given to its estimator."""
    did: str
    """This completes "The trivial baseline ..." in a thesis. `{rows}` is what it learns from."""
    estimator: str = ""
    """This is the import path of its class, where that is not scikit-learn's dummy estimator."""


@dataclass(frozen=True, eq=False)
class Aspect:
    """This is a target with one class or one number for each row, which a wide target holds."""

    name: str
    """A finding calls it so, as in `the tag "jazz"`."""
    kind: "Target"
    labels: Labels


@dataclass(frozen=True)
class DraftDefaults:
    """This is what `init` writes for a kind of target. The strong baseline is a linear model."""

    trivial: str
    linear_name: str
    linear_step: str
    linear_parameters: Mapping[str, Any]
    penalty: str
    """This parameter of the linear model is tuned."""
    penalties_for_text: tuple[float, ...]
    penalties_for_few_rows: tuple[float, ...]
    gain_hint: str
    forest_name: str = "Random forest"
    forest_step: str = "random_forest"
    leaf_sizes: tuple[int, ...] = (1, 3, 10)
    leaf_sizes_for_few_rows: tuple[int, ...] = (1, 2, 3, 5, 10)
    forest_for_many_rows: Mapping[str, Any] = field(default_factory=dict)
    """The forest gets these parameters on a table of thousands of rows."""


@dataclass(frozen=True)
class Target(ABC):
    """This is one kind of target.

    Where a method has a default, it suits labels that are numbers.
    """

    classes: tuple[str, ...] = ()
    """These are empty until the data is read, and for a kind that has none."""

    task: ClassVar[str]
    """A plan names the kind by this value of `data.task`."""
    when_to_use: ClassVar[str] = ""
    """The schema says this after the task, where the name does not explain itself."""
    estimators: ClassVar[TaskType]
    """This decides whether a step stands for scikit-learn's classifier or its regressor."""
    has_truth: ClassVar[bool] = True
    """This is false where no column holds the right answer, so that nothing can be trained."""
    has_items: ClassVar[bool] = False
    """This is true where a system gives an output of any kind, which a metric turns into counts.

    Such a kind takes the path of calls, where all others take that of fits.
    """
    has_classes: ClassVar[bool] = False
    """This is true where each row has exactly one of `classes`."""
    is_quantity: ClassVar[bool] = True
    """This is true where the column of `data.target` holds measurements, and not names."""
    is_binary: ClassVar[bool] = False
    """This is true where one score for each row, and a threshold, decide between two classes."""
    is_wide: ClassVar[bool] = False
    """This is true where a label is a row of numbers. Such a kind overrides `label_shape`."""
    has_tags: ClassVar[bool] = False
    """This is true where a label has a 0 or a 1 for each of `classes`. Only measures ask."""

    # The plan

    takes_positive: ClassVar[bool] = False
    """This is true where a plan may state `data.positive`."""
    takes_several_columns: ClassVar[bool] = False
    """This is true where `data.target` may be a list."""
    takes_lists: ClassVar[bool] = False
    """This is true where a cell of the target may hold a list."""
    own_keys: ClassVar[tuple[str, ...]] = ()
    """These keys of `data` are refused in a plan of any kind that does not list them."""
    refusals: ClassVar[Mapping[Use, tuple[str, str]]] = {}
    """Each use that has no meaning for this kind has a reason, and advice on what to do instead."""

    def key_findings(self, keys: Mapping[str, Any]) -> Iterable[Finding]:
        """This finds what the kind needs and the plan's `data` lacks."""
        return ()

    # Reading

    dtype: ClassVar[type[np.generic]] = np.float64
    unknown: ClassVar[float] = np.nan
    """This label stands where a row has none, or where a keeper holds it."""

    @classmethod
    def fits(cls, classes: Sequence[str]) -> bool:
        """This tells apart the kinds that share a task."""
        return True

    @classmethod
    def recognises(cls, values: NDArray[Any]) -> bool:
        """This says whether `init` should draft this task for a column with these filled cells."""
        return False

    @classmethod
    def drafted_keys(cls, values: NDArray[Any]) -> dict[str, Any]:
        """This returns further keys of `data` that a column which it recognises needs."""
        return {}

    @abstractmethod
    def read(self, column: TargetColumn) -> tuple[Labels, tuple[str, ...]]:
        """This returns a label for every row, and the classes that were found."""

    def known(self, labels: Labels) -> NDArray[np.bool_]:
        return np.asarray(~np.isnan(labels).any(axis=tuple(range(1, labels.ndim))))

    def spelled(self, labels: Labels) -> Labels:
        """This returns the labels as the data file has them, in one cell for each row."""
        return labels

    @property
    def label_shape(self) -> tuple[int, ...]:
        """This is empty for one number, and `(k,)` for a row of k numbers."""
        return ()

    label_names: ClassVar[tuple[str, ...]] = ()
    """An exported table calls the numbers of a wide label so, if they always mean the same."""

    # Checking

    skipped_checks: ClassVar[tuple[str, ...]] = ()
    """These name the functions among `CHECKS` that have no meaning for this kind."""

    def aspects(self, labels: Labels) -> list[Aspect]:
        """The checks for leaks look at each of these, since a leak may give away only one."""
        return [self.as_one(labels)]

    def for_dependence(self, labels: Labels) -> list[Aspect]:
        """The checks for related rows and for drift ask whether these differ by group or date."""
        return self.aspects(labels)

    def as_one(self, labels: Labels) -> Aspect:
        """This stands for the whole target where only one class or number can be taken.

        Stored sketches of the rows rest on it, so it may never change once a kind is released.
        """
        return Aspect("the target", self, labels)

    # Counting and stratifying

    is_stratified: ClassVar[bool] = False
    spare_strata: ClassVar[tuple[int, ...]] = ()
    """A training or test part may lack these strata."""

    def unscorable(self, labels: Labels) -> str:
        """This completes "The test part ...", where no metric of this kind can score such rows."""
        return ""

    def strata(self, labels: Labels) -> Codes | None:
        """This returns each row's index into `strata_names`. A split keeps these in proportion."""
        return None

    @property
    def strata_names(self) -> tuple[str, ...]:
        return self.classes

    def blocks(self, labels: Labels) -> tuple[Codes, int]:
        """This returns each row's class and the number of classes.

        All numbers count as one class.
        """
        return np.zeros(len(labels), dtype=np.intp), 1

    def counts(self, labels: Labels) -> tuple[int, ...]:
        """This counts the rows of each class."""
        return ()

    def present(self, labels: Labels) -> tuple[int, ...]:
        """This returns the classes that occur."""
        return tuple(code for code, count in enumerate(self.counts(labels)) if count)

    def positives(self, labels: Labels) -> int | None:
        return None

    def telling_rows(self, labels: Labels, focus: int | None = None) -> int | None:
        """This counts the rows that a score rests on, where those are not all of them.

        `focus` is the metric's class of interest.
        """
        return None if focus is None else self.counts(labels)[focus]

    def typical(self, labels: Labels) -> Any:
        """This returns the one label that would suit all of these rows best."""
        return labels.mean(axis=0)

    # Fitting

    wrapper: ClassVar[str] = ""
    """This is the import path of a class that takes each catalogue predictor, trivial ones too."""

    @property
    def predictor_classes(self) -> tuple[str, ...]:
        """A catalogue predictor meets these classes, inside any wrapper."""
        return self.classes

    def for_fitting(self, labels: Labels) -> Any:
        """This returns the `y` that every step, and a student's own model, is fitted to."""
        return labels

    def ask(
        self, estimator: Any, table: Callable[[], Any], trained: Labels | None
    ) -> tuple[Any, Any | None, bool]:
        """This returns a fitted model's predictions for a wide target, any scores, and whether
        those are probabilities. Each call of `table` gives a fresh copy of the test rows.
        `trained` are the labels that it was fitted on, where they are at hand.
        """
        return estimator.predict(table()), None, True

    def fault_of_model(
        self, estimator: Any, trained: Labels, predict: Callable[[slice], Labels]
    ) -> str:
        """This says why a student's fitted model answers some other question, if it does.

        `predict` gives its predictions for a slice of the rows that it was trained on.
        """
        return ""

    # Predictions

    possible_predictions: ClassVar[tuple[int, ...]] = ()
    """Each number of a wide prediction is one of these. Where there are none, it may be any."""

    @property
    def prediction_shape(self) -> tuple[int, ...]:
        return self.label_shape

    def spelled_predictions(self, predicted: Labels) -> Labels:
        return self.spelled(predicted)

    def prediction_columns(self) -> list[str]:
        """This returns what a sheet of scores calls the numbers of one prediction."""
        if self.prediction_shape:
            return [f"prediction{place}" for place in range(self.prediction_shape[0])]
        return ["class_index" if self.has_classes else "prediction"]

    def score_columns(self, stem: str = "score") -> list[str]:
        """This returns what a table calls the scores of one prediction."""
        return [f"{stem}{code}" for code in range(len(self.classes))]

    def scores_from(self, table: NDArray[np.float64]) -> NDArray[np.float64]:
        """This turns a table with a column for each class, or each score, into a prediction's
        scores.
        """
        return table

    def decide(self, scores: NDArray[np.float64], middle: float) -> Labels:
        """This returns what scikit-learn would predict. A score of `middle` favours neither way."""
        return (scores > middle).astype(np.intp)

    # Baselines and metrics

    trivial_baselines: ClassVar[Mapping[str, TrivialBaseline]]
    """A name means the same baseline in every kind that offers it."""
    usual_trivial: ClassVar[str]
    usual_metrics: ClassVar[str]
    """This completes "Use ..." where a plan names a metric of another kind."""
    always_reported: ClassVar[tuple[str, ...]] = ()
    """These metrics are secondary in every plan that does not name them."""
    draft: ClassVar[DraftDefaults]

    @abstractmethod
    def takes_metric(self, base_name: str, needs: str) -> bool:
        """`needs` is the part of a prediction that the metric scores."""

    def is_mean(self, metric: str, *, has_total: bool) -> bool:
        """This says whether each row has a score of its own, of which the metric is the mean."""
        return False

    @abstractmethod
    def default_metrics(self, labels: Labels) -> tuple[str, ...]:
        """This returns the metrics that `init` drafts, with the primary one first."""

    # The error review

    @property
    def takes_corrections(self) -> bool:
        """A review may give the right label where one number can store it."""
        return not self.is_wide

    def wrong(self, truth: Labels, predicted: Labels) -> NDArray[np.bool_]:
        """This marks the rows whose prediction is an error."""
        return np.asarray((truth != predicted).any(axis=tuple(range(1, truth.ndim))))

    @abstractmethod
    def sample_errors(
        self, rows: Rows, truth: Labels, predicted: Labels, size: int, seed: int
    ) -> Rows:
        """This returns the places of up to `size` of these wrong predictions, one for each row."""

    @abstractmethod
    def describe_error(
        self, truth: Any, predicted: Any, scores: Any | None
    ) -> tuple[str, float | None]:
        """This returns what kind of error one prediction is, and a number that says how far off."""

    # The report

    figures: ClassVar[tuple[str, ...]]
    """These are keys of the figures in `report/figures/diagnostics.py`."""
    tables: ClassVar[tuple[str, ...]]
    """These are keys of the tables in `report/sections/data.py`."""
    wording: ClassVar[TargetWording] = TargetWording()

    @property
    def data_set_noun(self) -> str:
        return f"{self.task} data set"

    def describe_aim(self, column: str, positive: str | None) -> str:
        """This says on the plan's page what is predicted. The data may still be pending."""
        return f"{self.task.capitalize()} of {column}."

    def remarks(self, keys: Mapping[str, Any], counts: Sequence[int] | None) -> list[str]:
        """The page adds these sentences on the plan's `data`. Pending data has no `counts`."""
        return []

    def caveats(
        self, truth: Labels, folds: Folds, models: "Sequence[tuple[str, ModelPredictions]]"
    ) -> Iterable[str]:
        """These stand beside the verdict. Each model's predictions come after its name."""
        return ()

    @abstractmethod
    def describe_outcome(self, column: str, labels: Labels, counts: Sequence[int]) -> str:
        """This says in a thesis what was predicted. `counts` are the lock's rows of each class."""
