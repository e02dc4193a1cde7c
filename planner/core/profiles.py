"""A profile sums up a table. `data.likeness` makes it, and the record and the journal store it."""

import base64
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

TERMS = 8


@dataclass(frozen=True, eq=False)
class Profile:
    """It holds averages and hashes over several rows, and nothing about any one of them."""

    rows: int
    names: tuple[int, ...]
    """These are short hashes of the columns' names."""
    terms: NDArray[np.float64]
    """The axes are the class (or the two directions of a number), the column and the term."""
    runs: tuple[int, ...]
    """These are hashes of some runs of a measured target's values, in order of size."""

    def to_values(self) -> dict[str, Any]:
        packed = base64.b64encode(self.terms.astype("<f2").tobytes()).decode()
        return {"rows": self.rows, "names": self.names, "terms": packed, "runs": self.runs}

    @classmethod
    def from_values(cls, values: dict[str, Any]) -> Self:
        names = tuple(values["names"])
        terms = np.frombuffer(base64.b64decode(values["terms"]), "<f2").astype(np.float64)
        return cls(
            values["rows"],
            names,
            terms.reshape(-1, len(names), TERMS),
            tuple(values.get("runs", ())),
        )
