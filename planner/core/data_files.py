"""A row may name a file. Its cell holds the file's digest, as a path often spells the label."""

from dataclasses import dataclass
from pathlib import Path

from planner.core.digests import PREFIX, digest
from planner.core.errors import DeviationError, InputError
from planner.core.files import write_atomically


@dataclass(frozen=True, slots=True)
class RowFile:
    name: str
    """The name is spelled as in the data, with `/`."""
    path: str
    digest: str

    def __str__(self) -> str:
        return self.name

    @property
    def ending(self) -> str:
        return Path(self.name).suffix.lower()

    def read(self) -> bytes:
        """The result is the very bytes that were fingerprinted."""
        try:
            content = Path(self.path).read_bytes()
        except OSError as fault:
            raise InputError(f"The file {self.name} cannot be read: {fault.strerror}.") from None
        if digest(content) != self.digest:
            raise DeviationError(f"The file {self.name} changed while the command was running.")
        return content

    def neutral_copy(self, folder: Path) -> str:
        """A student's code gets this copy, since a link would lead back to the name."""
        copy = folder / (self.digest.removeprefix(PREFIX)[:32] + self.ending)
        if not copy.exists():
            write_atomically(copy, self.read(), durable=False)
        return str(copy)
