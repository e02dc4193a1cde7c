"""The Python API has one method for each command."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from planner.plan.schema import plan_schema
from planner.report.results import exchange, wording
from planner.report.results import types as results
from planner.study.arguments import Chosen
from planner.study.workspace import Workspace

if TYPE_CHECKING:
    from pandas import DataFrame, Series

    from planner.report.results import drafted, final_model, sealing
    from planner.report.results.public_run import PublicRunResult, ReproduceResult

# Each method imports its own command, so that no command pays for another's libraries.

PathLike = str | os.PathLike[str]
Progress = Callable[[int, int], None]
"""It is called with the number of fits done and the number of fits in all.

If it has an attribute `encoding`, that is called likewise for the inputs of `embed` and `pixels`.
"""


def _path(given: PathLike | None) -> Path | None:
    return None if given is None else Path(given)


class Study:
    """A study is named by its plan, by one of its locks, or by a bundle.

    It keeps no state: every method reads the files afresh. A mistake of the caller's raises
    `InputError`, and a record or draft that does not match the lock raises `RecordError`.
    A method replaces a file only if this study wrote it and it is unchanged, or with `overwrite`.
    """

    def __init__(self, plan: PathLike) -> None:
        self._space = Workspace(Path(plan))

    def __repr__(self) -> str:
        return f"Study({str(self._space.given)!r})"

    @staticmethod
    def demo(
        folder: PathLike = "planner-demo", *, progress: Progress | None = None
    ) -> "PublicRunResult":
        """Lock, approve and run a bundled study in `folder`."""
        from planner.study.commands.demo import demo
        from planner.study.running.evaluate import FitSettings

        return wording.run(demo(Path(folder), FitSettings(progress=progress)))

    @staticmethod
    def init(
        data: "PathLike | list[PathLike] | DataFrame | None" = None,
        *,
        target: "str | Series | DataFrame | None" = None,
        candidate: Any = None,
        strong: Any = None,
        plan: dict[str, Any] | None = None,
        event: str | None = None,
        like: str | None = None,
        out: PathLike | None = None,
        read: dict[str, Any] | None = None,
        overwrite: bool = False,
    ) -> "drafted.DraftResult":
        """Write a commented draft that fits `data`. `read` takes the keys of `data.read`.

        A list holds the files of a given split. A DataFrame is saved as a CSV file first.
        `candidate` and `strong` are estimators or searches, and `plan` merges over the draft.
        `event` names the column that makes `target` a time to an event, or is `none`.
        `like` names an example, which is fitted to `data` or, without any, copied as it is.
        """
        from planner.report.results import drafted
        from planner.study.commands.init import init_any

        given = candidate, strong, plan
        result = init_any(data, target, _path(out), read or {}, like, given, overwrite, event)
        return drafted.worded(replace(result, _study=Study(result.path)))

    @staticmethod
    def schema() -> dict[str, Any]:
        """Return the JSON Schema of a plan."""
        return plan_schema()

    @staticmethod
    def keygen(path: PathLike, *, passphrase: str | None = None) -> results.FileResult:
        """Make an Ed25519 key at `path`, and its public key at `path.pub`."""
        from planner.study.commands.keygen import keygen

        return wording.keygen(keygen(Path(path), passphrase))

    @staticmethod
    def overview(folder: PathLike) -> results.OverviewResult:
        """List every study under `folder`, with its stage, approval, verdict and deviations."""
        from planner.study.commands.status import overview

        return wording.overview(overview(Path(folder)))

    def check(
        self, *, notes: bool = False, figure: PathLike | None = None, overwrite: bool = False
    ) -> results.CheckResult:
        """Validate the draft and advise. Errors are returned as findings, not raised.

        `findings` always holds the notes, and the text shows them if `notes` is set.
        `figure` names a PNG, PDF or SVG file for the detectable gain against rows.
        """
        from planner.study.commands.check import check

        return wording.check(
            check(self._space, notes=notes, figure=_path(figure), overwrite=overwrite)
        )

    def explore(
        self,
        *,
        all_rows: bool = False,
        hypothesis: str = "main",
        jobs: int | None = None,
        cluster: str | None = None,
        progress: Progress | None = None,
    ) -> "PublicRunResult":
        """Run the draft on the development rows. With `all_rows`, no later run is confirmatory."""
        from planner.study.commands.explore import explore
        from planner.study.running.evaluate import FitSettings

        return wording.run(
            explore(
                self._space,
                FitSettings(jobs, cluster, progress),
                all_rows=all_rows,
                hypothesis=hypothesis,
            )
        )

    def rehearse(
        self,
        *,
        jobs: int | None = None,
        cluster: str | None = None,
        progress: Progress | None = None,
    ) -> results.CommandResult:
        """Run the whole draft on shuffled targets, to catch crashes without showing a result.

        A plan of items runs on a few development items, and its calls are counted.
        """
        from planner.study.commands.explore import rehearse
        from planner.study.running.evaluate import FitSettings

        return wording.rehearse(rehearse(self._space, FitSettings(jobs, cluster, progress)))

    def lock(self) -> results.LockResult:
        """Check the draft and write the first lock."""
        from planner.study.commands.lock import lock

        return wording.lock(lock(self._space))

    def amend(
        self, reason: str, *, category: str | None = None, effect: str = ""
    ) -> results.LockResult:
        """Write a new lock that records all that differs from the last one."""
        from planner.study.arguments import explained
        from planner.study.commands.amend import amend

        return wording.amend(amend(self._space, explained(reason, category, effect)))

    def bind(self, *, only: str | None = None, reason: str | None = None) -> results.LockResult:
        """Fill the lock's pending data or code. `only` is `"data"` or `"code"`."""
        from planner.study.commands.bind import bind

        return wording.bind(bind(self._space, only, reason))

    def show(
        self, *, format: str | None = None, out: PathLike | None = None, overwrite: bool = False
    ) -> results.PageResult:
        """The lock as one page in plain words; as a file where `format` or `out` is given."""
        from planner.study.commands.show import show

        return exchange.show(show(self._space, format, _path(out), overwrite=overwrite))

    def approve(
        self,
        *,
        key: PathLike | None = None,
        signature: PathLike | None = None,
        by: str | None = None,
        evidence: PathLike | None = None,
        comment: str = "",
        acknowledge: bool = False,
        passphrase: str | Callable[[], str | None] | None = None,
        overwrite: bool = False,
    ) -> results.ApprovalResult:
        """Sign with `key`, import a `signature`, or record an approval given on paper `by`."""
        from planner.study.commands.approve import approve

        return exchange.approve(
            approve(
                self._space,
                key=_path(key),
                signature=_path(signature),
                by=by,
                evidence=_path(evidence),
                comment=comment,
                acknowledge=acknowledge,
                overwrite=overwrite,
                passphrase=passphrase,
            )
        )

    def request_changes(
        self,
        comment: str,
        *,
        by: str | None = None,
        key: PathLike | None = None,
        passphrase: str | Callable[[], str | None] | None = None,
        overwrite: bool = False,
    ) -> results.ApprovalResult:
        """Ask for changes, which withdraws the lock's approval unless it has a result already."""
        from planner.study.commands.approve import request_changes

        return exchange.approve(
            request_changes(self._space, comment, by, _path(key), passphrase, overwrite)
        )

    def packet(
        self, out: PathLike | None = None, *, overwrite: bool = False, as_stored: bool = False
    ) -> exchange.PacketWritten:
        """Write one file with whatever awaits the supervisor. It holds no data rows."""
        from planner.study.commands.packet import packet

        return exchange.packet(
            packet(self._space, _path(out), overwrite=overwrite, as_stored=as_stored)
        )

    @staticmethod
    def desk(out: PathLike = "desk.html", *, overwrite: bool = False) -> results.FileResult:
        """Write the offline page on which a supervisor opens packets and signs."""
        from planner.study.commands.desk import desk

        return exchange.desk(desk(Path(out), overwrite=overwrite))

    def declare(
        self,
        actual: str,
        *,
        reason: str,
        field: str = "environment.declared",
        planned: str | None = None,
        minor: bool = False,
        lost: bool = False,
        category: str | None = None,
        effect: str = "",
    ) -> results.StatusResult:
        """Record a deviation that the tool cannot see, or with `lost` that files are gone."""
        from planner.study.arguments import explained
        from planner.study.commands.declare import declare, declare_lost

        why = explained(reason, category, effect)
        if lost:
            return wording.declare(declare_lost(self._space, actual, why))
        return wording.declare(declare(self._space, actual, why, field, planned, minor))

    def folds(
        self,
        *,
        out: PathLike | None = None,
        hypothesis: str = "main",
        dataset: str | None = None,
        overwrite: bool = False,
    ) -> results.FileResult:
        """Export the locked folds and a score sheet into the folder `out`."""
        from planner.study.commands.folds import folds

        return wording.folds(
            folds(self._space, _path(out), Chosen(hypothesis, dataset), overwrite=overwrite)
        )

    def submit(
        self,
        file: "PathLike | DataFrame",
        *,
        model: str | None = None,
        reason: str = "",
        hypothesis: str = "main",
        dataset: str | None = None,
    ) -> results.StatusResult:
        """Import the scores of a model that was trained elsewhere."""
        from planner.study.commands.submit import submit
        from planner.study.frames import as_file

        chosen, experiment = Chosen(hypothesis, dataset), self._space.record().lock.experiment
        of_items = experiment.evaluations[chosen.key_in(experiment)].task.kind.has_items
        with as_file(file, keeps_lists=of_items) as (path, shown):
            return wording.submit(submit(self._space, path, shown, model, reason, chosen))

    def run(
        self,
        *,
        deviate: str | None = None,
        category: str | None = None,
        effect: str = "",
        jobs: int | None = None,
        cluster: str | None = None,
        cache: bool = True,
        progress: Progress | None = None,
    ) -> "PublicRunResult | sealing.AwaitingLabels":
        """Run the lock. With a reason in `deviate`, amend and run at once, flagged.

        While the test labels are sealed, the result's `verdict` is None.
        """
        from planner.report.results import sealing
        from planner.study.arguments import explained
        from planner.study.running.head_start import head_start

        why = None if deviate is None else explained(deviate, category, effect)
        with head_start(self._space.layout, jobs, cluster) as started:
            from planner.study.commands.run import run
            from planner.study.running.evaluate import FitSettings

            ran = run(self._space, why, FitSettings(jobs, cluster, progress, cache, started))
        return (
            sealing.awaiting(ran) if isinstance(ran, sealing.AwaitingLabels) else wording.run(ran)
        )

    @staticmethod
    def seal(
        data: PathLike,
        *,
        target: str,
        out: PathLike = "sealed",
        test_size: float = 0.25,
        task: str | None = None,
        group: str | None = None,
        drop: str | Sequence[str] = (),
        keep: str | Sequence[str] = (),
        read: dict[str, Any] | None = None,
    ) -> "sealing.SealResult":
        """Split a table into a student's files and the keeper's test labels, under `out`."""
        from planner.report.results import sealing
        from planner.study.commands.seal import seal

        return sealing.seal(
            seal(
                Path(data),
                Path(out),
                target=target,
                test_size=test_size,
                task=task,
                group=group,
                drop=[drop] if isinstance(drop, str) else drop,
                keep=[keep] if isinstance(keep, str) else keep,
                read=read or {},
            )
        )

    def release(
        self,
        *,
        labels: PathLike,
        key: PathLike,
        out: PathLike | None = None,
        again: bool = False,
        by: str | None = None,
        comment: str = "",
        passphrase: str | Callable[[], str | None] | None = None,
        overwrite: bool = False,
    ) -> "sealing.ReleaseResult":
        """Sign the keeper's `labels` over to the predictions of a packet that asks for them."""
        from planner.report.results import sealing
        from planner.study.commands.release import release

        files = self._space.given, Path(labels), Path(key), _path(out)
        return sealing.release(
            release(
                *files,
                again=again,
                overwrite=overwrite,
                by=by,
                comment=comment,
                passphrase=passphrase,
            )
        )

    def unseal(self, release: PathLike, *, run_code: bool = False) -> "PublicRunResult":
        """Score the stored predictions on the labels in a keeper's release."""
        from planner.study.commands.unseal import unseal

        return wording.run(unseal(self._space, Path(release), run_code=run_code))

    def result(self, run: int | None = None) -> "PublicRunResult":
        """Read a finished run from the record, with no refit. The default is the newest."""
        from planner.study.commands.report import stored_result

        return wording.run(stored_result(self._space, run))

    def status(self) -> results.StatusResult:
        """Tell where the study stands, and what differs from its lock."""
        from planner.study.commands.status import status

        return wording.status(status(self._space))

    def log(self) -> results.LogResult:
        """Give the ledger in words."""
        from planner.study.commands.log import log

        return wording.log(log(self._space))

    def errors(
        self, *, file: PathLike | None = None, hypothesis: str = "main", dataset: str | None = None
    ) -> results.ReviewResult:
        """Export the error sample or, where the sheet exists, read it back."""
        from planner.study.commands.errors import errors

        return wording.errors(errors(self._space, _path(file), Chosen(hypothesis, dataset)))

    def report(
        self,
        *,
        format: str | None = None,
        out: PathLike | None = None,
        run: int | None = None,
        rows: bool = False,
        part: str = "full",
        power: bool = False,
        overwrite: bool = False,
    ) -> results.FileResult:
        """Render stored results as html, md, tex, docx or pdf. `rows` adds the sampled errors.

        With `part="chapter"` it gives methods and results as a thesis has them, and with
        `part="tripod"` the TRIPOD+AI checklist for a clinical prediction model. `power` adds what
        the design can detect, with its figure.
        """
        from planner.study.commands.report import report

        return wording.report(
            report(
                self._space,
                format,
                _path(out),
                run,
                rows=rows,
                part=part,
                power=power,
                overwrite=overwrite,
            )
        )

    def explain(
        self,
        *,
        hypothesis: str = "main",
        dataset: str | None = None,
        jobs: int | None = None,
        progress: Progress | None = None,
    ) -> "final_model.ExplainResult":
        """Add permutation importance and a learning curve to a run. Both are exploratory."""
        from planner.report.results import final_model
        from planner.study.commands.explain import explain
        from planner.study.running.evaluate import FitSettings

        settings = FitSettings(jobs, progress=progress)
        return final_model.explain(explain(self._space, Chosen(hypothesis, dataset), settings))

    def fit(
        self,
        *,
        out: PathLike | None = None,
        hypothesis: str = "main",
        dataset: str | None = None,
        jobs: int | None = None,
        progress: Progress | None = None,
        overwrite: bool = False,
    ) -> "final_model.FinalFitResult":
        """Fit the candidate on all rows after a run, and write it and its card into `out`."""
        from planner.report.results import final_model
        from planner.study.commands.fit import fit
        from planner.study.running.evaluate import FitSettings

        settings = FitSettings(jobs, progress=progress)
        return final_model.fit(
            fit(self._space, _path(out), Chosen(hypothesis, dataset), settings, overwrite=overwrite)
        )

    @staticmethod
    def predict(
        model: PathLike,
        data: PathLike,
        *,
        out: PathLike,
        read: dict[str, Any] | None = None,
        overwrite: bool = False,
        run_code: bool | Callable[[Sequence[str]], bool] = False,
    ) -> "final_model.PredictResult":
        """Apply a model that `fit` wrote. `read` is as for `init`.

        Loading a model runs its code, so one that you did not fit here needs `run_code`.
        """
        from planner.report.results import final_model
        from planner.study.commands.predict import predict

        return final_model.predict(
            predict(
                Path(model),
                Path(data),
                Path(out),
                read or {},
                overwrite=overwrite,
                run_code=run_code,
            )
        )

    def verify(
        self,
        *,
        trust: PathLike | Sequence[PathLike] = (),
        head: str | None = None,
        data: PathLike | None = None,
    ) -> results.VerifyResult:
        """Check the record and recompute the verdict. Raises `RecordError` on any mismatch."""
        from planner.study.commands.verify import verify

        keys = [trust] if isinstance(trust, str | os.PathLike) else trust
        return wording.verify(verify(self._space, [Path(key) for key in keys], head, _path(data)))

    def reproduce(
        self,
        *,
        run_code: bool | Callable[[Sequence[str]], bool] = False,
        run: int | None = None,
        data: PathLike | None = None,
        tolerance: float = 1e-3,
        jobs: int | None = None,
        cluster: str | None = None,
        progress: Progress | None = None,
        locked_env: bool = False,
        install: bool | Callable[[Sequence[str]], bool] = False,
        overwrite: bool = False,
        call_again: bool = False,
    ) -> "ReproduceResult":
        """Refit and compare. `run_code` allows the student's code, or is asked with its files.

        `locked_env` refits under the run's Python and library versions. `install` allows fetching
        those, or is asked with their names. Stored outputs for items are scored again, unless
        `call_again` has every system and judge called anew.
        """
        from planner.study.commands.reproduce import reproduce
        from planner.study.running.evaluate import FitSettings

        settings = FitSettings(jobs, cluster, progress, cache=False)
        return wording.reproduce(
            reproduce(
                self._space,
                settings,
                run_code=run_code,
                run=run,
                data=_path(data),
                tolerance=tolerance,
                locked_env=locked_env,
                install=install,
                call_again=call_again,
                overwrite=overwrite,
            )
        )

    def bundle(
        self,
        out: PathLike,
        *,
        data: bool = True,
        whole_data: bool = False,
        as_stored: bool = False,
        overwrite: bool = False,
    ) -> results.FileResult:
        """Write one zip for an examiner, with the cells of the data that the study used.

        `whole_data` gives the whole file, and `data=False` none of it. `as_stored` allows private
        details that the record stores, such as the targets of rows that were taken out after a run.
        """
        from planner.report.results import bundled
        from planner.study.commands.bundle import bundle

        choices = {"with_data": data, "whole": whole_data, "as_stored": as_stored}
        return bundled.worded(bundle(self._space, Path(out), overwrite=overwrite, **choices))
