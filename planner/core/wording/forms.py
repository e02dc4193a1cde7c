"""One message can have a form for the report, one for the lock's page and one for a thesis."""

from dataclasses import dataclass
from typing import Literal

Form = Literal["report", "page", "thesis"]


@dataclass(frozen=True)
class Forms:
    """The report's form also serves the terminal and the JSON, and wherever no other is given."""

    report: str
    page: str = ""
    thesis: str = ""

    def template(self, form: Form) -> str:
        own = {"report": self.report, "page": self.page, "thesis": self.thesis}
        return own[form] or self.report


Wording = dict[str, str | Forms]

REPORT_TERMS = {
    "row": "row",
    "rows": "rows",
    "slice": "slice",
    "test_part": "test part",
    "training_part": "training part",
    "nothing_shows": "nothing here shows",
}
THESIS_TERMS = {
    "row": "observation",
    "rows": "observations",
    "slice": "subgroup",
    "test_part": "test set",
    "training_part": "training set",
    "nothing_shows": "the study's record cannot show",
}
