"""This module defines the one-page plan. Rules that span several keys are in `rules`."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    model_validator,
)

from planner.core.descriptions import MAIN
from planner.core.values import (
    Amount,
    AnyCase,
    ByName,
    Count,
    Label,
    LabelSet,
    MetricName,
    Number,
    PlanSection,
    PlanText,
    Several,
    Share,
    Whole,
    lower_case,
)
from planner.plan import variants
from planner.plan.data_schema import Data, Slice
from planner.plan.default_tests import USUAL, WITHOUT_HALVES, DefaultTests
from planner.plan.model_schema import Ablation, Baselines, Concurrency, Model, Retries, one_spelling
from planner.plan.splits_schema import Splits
from planner.plan.variants import Scope, Values
from planner.targets import KINDS

FEWEST_PAIRS = 10

ThresholdPolicy = Literal["default", "auto", "tuned", "cost", "youden"]
Across = Literal["bonferroni", "in_order", "separate"]
Variants = Annotated[dict[PlanText, dict[str, Any]] | None, AfterValidator(lambda v: v or None)]
Tokenizer = Literal["13a", "intl", "zh", "ja-mecab", "ko-mecab", "char", "none"]
Claim = Literal["superiority", "non_inferiority", "equivalence"]


class People(PlanSection):
    """Who writes the plan and who approves it."""

    student: PlanText | None = None
    """The author."""
    supervisor: PlanText | None = None
    """The supervisor. A plan that names one needs their approval."""


class Costs(PlanSection):
    """What each kind of error costs. Right answers cost nothing unless `matrix` says so."""

    false_positive: Amount | None = None
    """The cost of a false alarm, with two classes."""
    false_negative: Amount | None = None
    """The cost of a missed case, with two classes."""
    matrix: Annotated[dict[Label, Annotated[dict[Label, Amount], ByName]], ByName] | None = None
    """True class, then predicted class, then the cost."""


class Metric(PlanSection):
    """What is measured."""

    primary: MetricName
    """The one metric that decides the verdict."""
    why: PlanText
    """Why that metric fits the question."""
    code: Annotated[PlanText, AfterValidator(lambda path: path.replace("\\", "/"))] | None = None
    """The author's metric: `metrics.py:function`, of `truth`, `prediction` and perhaps `score`."""
    total: Annotated[PlanText, AfterValidator(lambda path: path.replace("\\", "/"))] | None = None
    """For `own` on items: a function that turns the sums of what `code` gives into the score."""
    judge: bool | None = None
    """For `own` on items: `code` calls a model, so its answers are stored like a system's."""
    files: Annotated[LabelSet, AfterValidator(one_spelling)] | None = None
    """For `own` on items: the files that `code` reads, such as a judge's prompt."""
    concurrency: Concurrency | None = None
    """For a judge: how many calls may run at a time. Default 1."""
    retries: Retries | None = None
    """For a judge: further attempts after an error that will pass. Default 7."""
    on_failure: Number | tuple[Number, ...] | None = None
    """For a judge: the value that counts where it still fails. By default the run stops."""
    tokenize: Annotated[Tokenizer, AnyCase] | None = None
    """For `bleu`: sacreBLEU's tokeniser. Default `13a`, or `zh` for Chinese references."""
    name: PlanText | None = None
    """For `mean_score` and `own`: what reports call it."""
    higher_is_better: bool | None = None
    """For `mean_score` and `own`: whether a higher score is the better one."""
    secondary: Several[MetricName] = ()
    """Further metrics, which are reported and do not decide the verdict."""
    beta: Annotated[Number, Field(gt=0)] | None = None
    """For `fbeta`: how many times more recall counts than precision."""
    k: Count | None = None
    """For a metric of rankings, such as `precision_at_k` or `ndcg`: how many top places count."""
    max_fpr: Share | None = None
    """For `partial_auc`: the highest rate of false alarms that counts."""
    season: Count | None = None
    """For `mase` and `seasonal_naive`: the time steps in one season. Default for `mase`: 1."""
    costs: Costs | None = None


class Floor(PlanSection):
    """The threshold that keeps one of these, with the best recall or else specificity."""

    min_precision: Share | None = None
    """The lowest acceptable precision."""
    min_specificity: Share | None = None
    """The lowest acceptable specificity."""
    min_sensitivity: Share | None = None
    """The lowest acceptable sensitivity (recall)."""

    @property
    def rule(self) -> tuple[str, float, str]:
        """The rule names the rate that is held, its floor, and the rate that is maximised."""
        if self.min_sensitivity:
            return "sensitivity", self.min_sensitivity, "specificity"
        held = "precision" if self.min_precision else "specificity"
        return held, self.min_precision or self.min_specificity or 0, "recall"


def _threshold(given: Any) -> Any:
    """The kind is settled first, so that a mistake gets one message and not one for each kind."""
    if isinstance(given, dict):
        return Floor.model_validate(given)
    named = lower_case(given) in ("default", "auto", "tuned", "cost", "youden")
    if not (named or type(given) in (int, float, Floor)):
        raise ValueError(
            "it must be default, auto, tuned, cost, youden, a number, or a floor such as "
            "{min_precision: 0.9}"
        )
    return lower_case(given)


class Selection(PlanSection):
    """How settings and thresholds are chosen, for every model alike."""

    inner_folds: Annotated[Whole, Field(ge=2)] = 3
    """Settings are compared on so many folds of each training part, never on test rows."""
    threshold: Annotated[ThresholdPolicy | float | Floor, BeforeValidator(_threshold)] = "default"
    """The score above which a model says yes: `default` (its own), `tuned`, `cost`, `youden`, a
    number, or a floor. `auto` tunes it where the metric, such as F1, depends on that.
    """

    @property
    def tunes_threshold(self) -> bool:
        """Compiling a plan has turned `auto` into `tuned` or `default`."""
        return self.threshold not in ("default", "auto") and not isinstance(self.threshold, float)


class Test(PlanSection):
    """The statistical test."""

    method: Annotated[str, AnyCase] | None = None
    """The statistical test that decides whether a gain is more than chance."""
    alpha: Annotated[Number, Field(gt=0, lt=0.5)] = 0.05
    """The significance level, two-sided: the accepted risk of finding a difference by chance."""
    resamples: Annotated[Whole, Field(ge=200, le=100_000)] = 2000
    """How many samples are drawn wherever an interval comes from the bootstrap."""
    pairs: Annotated[Whole, Field(ge=FEWEST_PAIRS, le=1000)] | None = None
    """For `half_samples`: how often the rows are halved to see how the gain varies. Default 10."""
    spread: Annotated[Number, Field(gt=0)] | None = None
    """How much the gain varies among rows or groups, as `explore` gives it. It only plans sizes."""
    correction: Annotated[Literal["holm", "bonferroni"], AnyCase] = "holm"
    """How the p-values of further baselines and ablations allow for their number."""
    across: Annotated[Across, AnyCase] | None = None
    """How several hypotheses share the significance level. Default: `bonferroni`."""


class ErrorReview(PlanSection):
    """A planned reading of the candidate's mistakes."""

    sample: Count = 50
    """How many of the candidate's errors the author reads, at most."""
    categories: Several[PlanText] = ("wrong label", "other")
    """The kinds into which those errors are sorted."""


class MaxGap(PlanSection):
    """How far the candidate's scores may lie apart on the levels of one slice."""

    slice: PlanText
    """Which subgroups are compared, by their name under `slices`."""
    metric: MetricName
    """What is compared among them, such as `recall`, `fpr`, `selection_rate` or `mae`."""
    at_most: Annotated[Number, Field(gt=0)]
    """The largest gap that does not matter, in that metric's units."""


class Success(PlanSection):
    """What counts as success."""

    claim: Annotated[Claim, AnyCase] = "superiority"
    """The candidate is claimed to be better by `min_gain` (`superiority`), no worse than by
    `margin` (`non_inferiority`), or the same within `margin` (`equivalence`).
    """
    min_gain: Amount | None = None
    """The smallest gain that matters, in the metric's units."""
    margin: Annotated[Number, Field(gt=0)] | None = None
    """The largest difference that does not matter."""
    gain_judged_by: Annotated[Literal["estimate", "lower_bound"], AnyCase] = "estimate"
    """What has to reach the smallest gain: the estimate, or the lower end of its interval."""
    max_slice_drop: Amount | None = None
    """How far the candidate may fall below the strong baseline in any subgroup."""
    slices_judged_by: Annotated[Literal["estimate", "lower_bound", "harm_shown"], AnyCase] = (
        "estimate"
    )
    """Where a subgroup's drop is limited: whether its estimate or an end of its interval counts."""
    min_slice_cases: Count | None = None
    """Subgroups with fewer cases than this are not judged."""
    max_gap: MaxGap | None = None

    @property
    def key(self) -> str:
        """This key holds the amount that the claim is about."""
        return "min_gain" if self.claim == "superiority" else "margin"

    @property
    def judges_slices(self) -> bool:
        return self.max_slice_drop is not None or self.max_gap is not None

    @property
    def limits(self) -> list[float]:
        """These are all the gains at which a clause turns."""
        below = [-amount for amount in (self.margin, self.max_slice_drop) if amount]
        return [0.0, *filter(None, (self.min_gain, self.margin)), *below]


class Reproducibility(PlanSection):
    """Versions and hardware are recorded by the tool."""

    repository: PlanText | None = None
    """Where the code lives."""
    notes: PlanText | None = None
    """Anything else that a rerun needs."""


class Plan(PlanSection):
    """An evaluation plan, written before training."""

    question: PlanText
    """The research question, in one sentence."""
    people: People = People()
    data: Data
    datasets: Variants = None
    """Several data sets, each with what sets it apart. Each counts once in the test."""
    seed: Annotated[Whole, Field(ge=0, lt=2**32)]
    """This number fixes every random choice, so that a rerun gives the same result."""
    splits: Splits = Field(default_factory=Splits)
    metric: Metric
    candidate: Model
    baselines: Baselines
    ablations: Several[Ablation] = ()
    """Versions of the candidate with a part left out, which show what that part adds."""
    selection: Selection = Selection()
    test: Test = Field(default_factory=Test)
    slices: Annotated[dict[PlanText, Slice], ByName] = Field(default_factory=dict)
    """Subgroups of the rows, by name, whose scores are reported apart."""
    error_review: ErrorReview | None = None
    success: Success
    accept: Annotated[dict[str, PlanText], ByName] = Field(default_factory=dict)
    """A warning of the plan check, by its code, and the author's reason for accepting it."""
    reproducibility: Reproducibility = Reproducibility()
    hypotheses: Variants = None
    """Further questions, by name, each with the parts of the plan in which it differs."""

    @model_validator(mode="wrap")
    @classmethod
    def _with_variants(
        cls, given: Any, validate: ValidatorFunctionWrapHandler, info: ValidationInfo
    ) -> Self:
        """Each variant is validated as a plan of its own, and then written out like one."""
        plan: Self = validate(given := _with_scheme(variants.completed(given)))
        defaults = info.context or USUAL
        plan._settle_test(defaults)
        if not isinstance(given, dict) or not (plan.datasets or plan.hypotheses):
            return plan
        top, problems = plan.written_out(), variants.misplaced(plan.datasets, plan.hypotheses)

        def resolved(values: Values, *place: str) -> Values | None:
            own = WITHOUT_HALVES if place[0] == "datasets" else defaults.of_hypothesis(place[1])
            try:
                return cls.model_validate(values, context=own).written_out()
            except ValidationError as invalid:
                skipped = place[0] == "datasets"
                problems.extend(e | {"loc": place + e["loc"][skipped:]} for e in invalid.errors())
                return None

        datasets, hypotheses = plan.datasets or {}, plan.hypotheses or {}
        for name, own in datasets.items():
            if values := resolved(variants.for_dataset(given, own), "datasets", name):
                datasets[name] = variants.only(own, values["data"])
        for name, own in hypotheses.items() if not problems else ():
            if values := resolved(variants.for_hypothesis(given, own), "hypotheses", name):
                hypotheses[name] = variants.restated(own, values, top)
        if problems:
            raise ValidationError.from_exception_data(cls.__name__, problems)
        return plan

    def _settle_test(self, defaults: DefaultTests) -> None:
        self.test._settle(across="bonferroni" if self.hypotheses else None)
        if self.datasets:
            self.test._settle(method=defaults.over_datasets)
        independent = self.splits.group is None and self.data.duplicates != "same_fold"
        scheme = self.splits.resampling()
        if defaults.halves and scheme.prefers_halves(independent_rows=independent):
            instead = None if scheme.lies_in_halves else defaults.instead.get(MAIN)
            self.test._settle(method=instead or "half_samples")
        # The same row under several seeds is no independent evidence either.
        independent &= not any(model.seeds for model in self.stated_models().values())
        is_mean = self.data.kind.is_mean(self.metric.primary, has_total=bool(self.metric.total))
        if is_mean and independent and not scheme.trains:
            self.test._settle(method="paired_t")
        self.test._settle(
            method=scheme.default_test(self.metric.primary, independent_rows=independent)
        )
        if self.test.method == "half_samples" and not scheme.lies_in_halves:
            self.test._settle(pairs=FEWEST_PAIRS)

    def plain_plans(self) -> list[tuple[Scope, "Plan"]]:
        """Each hypothesis gets a plan, which is followed by one for each of its data sets."""
        if not (self.datasets or self.hypotheses):
            return [(Scope(), self)]
        top, plans = self.written_out(), []
        each = {MAIN: None, **(self.hypotheses or {})}
        for name, own in each.items():
            values = variants.for_hypothesis(top, {"question": self.question} | (own or {}))
            plans.append((Scope(name, own), plan := Plan.model_validate(values)))
            for dataset, keys in (plan.datasets or {}).items():
                data = variants.for_dataset(values, keys)
                on_dataset = Plan.model_validate(data, context=WITHOUT_HALVES)
                plans.append((Scope(name, own, dataset, keys), on_dataset))
        return plans

    def stated_models(self) -> dict[str, Model]:
        """These are the models that the plan writes out, by their field."""
        others = {f"baselines.others.{n}": model for n, model in enumerate(self.baselines.others)}
        return {"candidate": self.candidate, "baselines.strong": self.baselines.strong} | others

    def written_out(self) -> dict[str, Any]:
        """These plain YAML values state every default. Loading them gives this plan again."""
        plain: dict[str, Any] = _lists(self.model_dump(exclude_none=True))
        return plain


def _with_scheme(given: Any) -> Any:
    """A task that trains nothing has only one scheme, which a plan therefore need not state."""
    data = given.get("data") if isinstance(given, dict) else None
    if not isinstance(data, dict) or not isinstance(splits := given.get("splits") or {}, dict):
        return given
    for kind in KINDS:
        if kind.task == lower_case(data.get("task")) and not kind.has_truth:
            return given | {"splits": {"scheme": "all_test"} | splits}
    return given


def plan_schema() -> dict[str, Any]:
    """Returns the JSON Schema of a plan, which editors and the desk read."""
    schema = _with_bounds(Plan.model_json_schema())
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _with_bounds(node: Any) -> Any:
    """Pydantic leaves a bound that follows a validator under its own name, which editors ignore."""
    names = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}
    if isinstance(node, dict):
        return {names.get(key, key): _with_bounds(inner) for key, inner in node.items()}
    return [_with_bounds(inner) for inner in node] if isinstance(node, list) else node


def _lists(value: Any) -> Any:
    # Pydantic's JSON mode would turn the keys of `class_weight: {0: 1, 1: 5}` into text.
    if isinstance(value, dict):
        return {key: _lists(item) for key, item in value.items()}
    return [_lists(item) for item in value] if isinstance(value, list | tuple) else value
