"""`folds` exports the locked folds and a score sheet, for a model trained elsewhere."""

from pathlib import Path

from planner.core.errors import InputError
from planner.data.outside import export_folds
from planner.data.score_sheet import describe_columns
from planner.record import contents
from planner.record.git_rules import keep_out_of_git
from planner.report.results.next_step import next_step
from planner.report.results.types import ExportResult
from planner.study.arguments import Chosen
from planner.study.exports import exports_of
from planner.study.state import state_of
from planner.study.workspace import Workspace
from planner.trust.submissions import submissions_for


def folds(space: Workspace, out: Path | None, chosen: Chosen, *, overwrite: bool) -> ExportResult:
    record = space.record()
    lock, evaluation = record.lock, chosen.key_in(record.lock.experiment)
    if refused := lock.experiment.evaluations[evaluation].task.kind.refusals.get("training"):
        step = next_step(state_of(record))
        raise InputError(f"{refused[0]}, so there are no folds to export.\n{step}")
    if lock.evaluations[evaluation].folds is None:
        step = next_step(state_of(record))
        raise InputError(f"The data is pending, so there are no folds yet.\n{step}")
    home = space.output_folder() if space.is_bundle else space.layout.record
    folder = out or home / contents.for_evaluation(f"export-v{lock.version}", evaluation)
    observations, locked = (
        contents.read_observations(record, lock, evaluation),
        contents.read_folds(record, lock, evaluation),
    )
    hypothesis = lock.experiment.evaluations[evaluation]
    seeds = {m.key: m.seeds for m in hypothesis.learners if m.model.external}
    exported = export_folds(
        observations, locked, seeds, with_inner=hypothesis.selection.tunes_threshold
    )
    files = {folder / name: text for name, text in exported.items()}
    sheets = tuple(files)
    if legend := describe_columns(observations.kind):
        files[folder / "classes.txt"] = "".join(f"{line}\n" for line in legend).encode()
    exports = exports_of(record, overwrite=overwrite)
    for path, content in files.items():
        exports.check(path, content)
    keep_out_of_git(*files)
    exports.write(files)
    return ExportResult(
        path=next(iter(files)),
        files=sheets,
        _score_columns=tuple(legend),
        _state=state_of(record),
        _external=tuple(
            (evaluation, model) for model in submissions_for(record.history, lock, evaluation)
        ),
    )
