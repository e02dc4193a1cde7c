"""These errors are the failures that the user can fix. Each carries its exit code."""

from collections.abc import Iterable

from planner.core.deviations import Deviation
from planner.core.findings import Finding


class PlannerError(Exception):
    exit_code = 2


class InputError(PlannerError):
    """A file, argument or request cannot be used as given."""


class PlanError(InputError):
    """This error lists all that is wrong with a plan, or with the data that it names."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self.findings = tuple(findings)
        super().__init__(self.findings)

    def __str__(self) -> str:
        # Notes, such as the number of fits, would read as further things to mend.
        faults = [finding for finding in self.findings if finding.severity != "note"]
        return "\n\n".join(map(str, faults or self.findings))


class BlockedError(PlanError):
    """The plan could run, but these findings can make its verdict wrong."""

    def __init__(self, findings: Iterable[Finding], message: str = "") -> None:
        super().__init__(findings)
        self.message = message

    def __str__(self) -> str:
        return self.message or super().__str__()


class MissingExtraError(InputError):
    def __init__(self, purpose: str, extra: str) -> None:
        super().__init__(purpose, extra)

    @property
    def problem(self) -> str:
        purpose, extra = self.args
        return f'{purpose} needs the optional extra "{extra}".'

    @property
    def fix(self) -> str:
        return f'Install it with: pip install "evalplan[{self.args[1]}]"'

    def __str__(self) -> str:
        return f"{self.problem}\n{self.fix}"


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
