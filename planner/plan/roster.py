"""Every model of a plan under its key, with ablations spelled out as models."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from planner.core.descriptions import SECONDARY_ROLES, Role
from planner.core.deviations import Deviation
from planner.plan.model_schema import Ablation, Model
from planner.plan.schema import Plan


@dataclass(frozen=True)
class Entrant:
    key: str
    """`candidate`, `strong`, `trivial`, `baseline_1`, ..., `ablation_1`, ..."""
    role: Role
    name: str
    field: str
    """Where the plan states it."""
    model: Model | None
    """None for the trivial baseline."""
    dropped_features: tuple[str, ...] = ()

    @property
    def is_secondary(self) -> bool:
        """Whether the verdict can do without it."""
        return self.role in SECONDARY_ROLES

    def features(self, available: Sequence[str]) -> tuple[str, ...]:
        own = self.model.features if self.model and self.model.features else available
        return tuple(name for name in own if name not in self.dropped_features)


def roster(plan: Plan) -> tuple[Entrant, ...]:
    candidate, strong = plan.candidate, plan.baselines.strong
    trivial = f"Trivial ({plan.baselines.trivial.replace('_', ' ')})"
    return (
        Entrant("candidate", "candidate", candidate.name or "Candidate", "candidate", candidate),
        Entrant("strong", "strong", strong.name or "Strong baseline", "baselines.strong", strong),
        Entrant("trivial", "trivial", trivial, "baselines.trivial", None),
        *(_baseline(n, model) for n, model in enumerate(plan.baselines.others, 1)),
        *(_ablation(n, change, candidate) for n, change in enumerate(plan.ablations, 1)),
    )


def scored_keys(plan: Plan, met_while_fitting: Iterable[Deviation]) -> set[str]:
    """Every model's, but for the secondary ones that these deviations list as failed."""
    failed = {deviation.field for deviation in met_while_fitting}
    return {e.key for e in roster(plan) if not (e.is_secondary and e.field in failed)}


def stated_models(plan: Plan) -> list[tuple[Entrant, Model]]:
    """The models that the plan writes out: all but the trivial one and the ablations."""
    return [(e, e.model) for e in roster(plan) if e.model and e.role != "ablation"]


def needs_inner_folds(plan: Plan) -> bool:
    chooses = any(model.tune or model.external for _, model in stated_models(plan))
    return chooses or plan.selection.tunes_threshold


def _baseline(number: int, model: Model) -> Entrant:
    name = model.name or f"Baseline {number}"
    return Entrant(f"baseline_{number}", "baseline", name, f"baselines.others.{number - 1}", model)


def _ablation(number: int, change: Ablation, candidate: Model) -> Entrant:
    dropped = [*change.drop_features, *filter(None, [change.drop_step])]
    name = change.name or f"Without {', '.join(dropped)}"
    steps, gone = [], set()
    for step in candidate.steps or ():
        kept = step.columns and tuple(c for c in step.columns if c not in change.drop_features)
        if step.label == change.drop_step or kept == ():
            gone.add(step.label)
        else:
            steps.append(step.model_copy(update={"columns": kept}))
    tune = {key: values for key, values in candidate.tune.items() if key.split(".")[0] not in gone}
    model = candidate.model_copy(
        update={
            "name": name,
            "steps": tuple(steps) or None,
            "tune": tune,
            "search": candidate.search if tune else None,
        }
    )
    key, field = f"ablation_{number}", f"ablations.{number - 1}"
    return Entrant(key, "ablation", name, field, model, change.drop_features)
