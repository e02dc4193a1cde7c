"""Every failure that is the user's to fix. Each carries its exit code."""

from collections.abc import Iterable

from planner.core.deviations import Deviation
from planner.core.findings import Finding


class PlannerError(Exception):
    exit_code = 2


class InputError(PlannerError):
    """A file, argument or request that cannot be used as given."""


class PlanError(InputError):
    """Everything that is wrong with a plan or with the data that it names."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self.findings = tuple(findings)
        super().__init__(self.findings)

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.findings))


class MissingExtraError(InputError):
    def __init__(self, purpose: str, extra: str) -> None:
        super().__init__(purpose, extra)

    def __str__(self) -> str:
        purpose, extra = self.args
        return (
            f'{purpose} needs the optional extra "{extra}".\n'
            f'Install it with: pip install "evalplan[{extra}]"'
        )


class FitError(InputError):
    """A model could not be fitted, so there is no verdict."""


class RecordError(PlannerError):
    """The stored record does not match the lock or the ledger."""

    exit_code = 1


class DeviationError(RecordError):
    """Something that matters differs from the lock, so nothing was fitted."""

    def __init__(self, message: str, deviations: Iterable[Deviation] = ()) -> None:
        super().__init__(message)
        self.deviations = tuple(deviations)
