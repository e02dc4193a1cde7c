"""These tables hold the words of every message, by its code.

A template is a format string. Besides the message's arguments, it may name the terms in `forms`,
such as `{rows}`, for which a thesis has other words. A list becomes "a, b and c". Beyond Python's
own specifications, `:quoted` adds quotation marks, `:plural` gives the "s" that a count needs,
`:the` gives a metric its article, `:series` joins clauses, and `:sentences` joins sentences.

A run stores the codes and arguments of its notes, so neither may be renamed once it is released.
"""

from planner.core.wording import captions, gap, models, notes, page, power, status, success
from planner.core.wording.forms import Wording

WORDING: Wording = {
    "together": "{parts:sentences}",
    "fix.setting": "{fix}",
    "failure": "{opening}{foreign}",
    "file.cannot_open": 'The data file "{file}" cannot be opened: {reason}.',
    "file.missing": 'There is no data file "{file}".',
    "file.is_folder": '"{file}" is a folder, not a data file.',
    "file.not_as_bundled": "{file}, or the note beside it, is not as planner bundle wrote it.",
    **captions.WORDING,
    **models.WORDING,
    **notes.WORDING,
    **gap.WORDING,
    **page.WORDING,
    **power.WORDING,
    **status.WORDING,
    **success.WORDING,
}
