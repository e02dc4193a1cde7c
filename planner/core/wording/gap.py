"""These are the words of the clause that limits the gap between the levels of a slice."""

from planner.core.wording.forms import Forms, Wording

WORDING: Wording = {
    "success.gap": Forms(
        "The candidate's {metric} differs by at most {limit} between the levels of {slicing}: the "
        "{coverage} interval of the largest gap reaches no higher.",
        page="its {metric} is shown to differ by at most {limit} between the levels of {slicing}",
        thesis="the CI ruled out that its {metric} differed by more than {limit} between the "
        "subgroups of {slicing}",
    ),
    "gap.method": "The gap is the highest minus the lowest {metric} among the subgroups of "
    "{slicing}, from the candidate's pooled predictions, in which each observation counted once. "
    "Its CI combines the subgroups' own {intervals} for each pair, and its lower bound has "
    "Bonferroni's correction for the number of pairs.{groups}",
    "gap.method.shares": "Wilson intervals",
    "gap.method.errors": "t intervals on a logarithmic scale",
    "gap.method.groups": " A jackknife over whole groups widened these intervals.",
    "gap.method.times": " A jackknife over {stretches} stretches of time widened these intervals.",
    "gap.found": Forms(
        "By {slicing}, the candidate's {metric} runs from {low} ({lowest:quoted}) to {high} "
        "({highest:quoted}), a gap of {difference} ({interval}).",
        thesis="By {slicing}, the candidate's {metric} ranged from {low} for {lowest:quoted} to "
        "{high} for {highest:quoted}, a gap of {difference} ({interval}).",
    ),
    "gap.interval": Forms(
        "{coverage} interval {low} to {high}", thesis="{coverage} CI {low} to {high}"
    ),
    "gap.no_interval": Forms("no interval", thesis="no CI"),
    "gap.met": Forms(
        "The interval rules out a gap above {limit}.",
        thesis="The data thus rule out a gap above the limit of {limit}.",
    ),
    "gap.failed": "The whole interval lies above {limit}.",
    "gap.unresolved": Forms(
        "A gap above {limit} is neither shown nor ruled out.",
        thesis="The data neither show nor rule out a gap above the limit of {limit}.",
    ),
    "gap.failed_in_part": Forms(
        "The other levels already show a gap above {limit}.",
        thesis="The other subgroups already show a gap above the limit of {limit}.",
    ),
    "gap.one_level": "Fewer than two levels are judged, so nothing is known about a gap.",
    "gap.empty": "There are no {cases} in {levels:quoted}.",
    "gap.thin": "There are too few rows, groups or errors for an interval in {levels:quoted}.",
    "gap.exempt": "Exempt for having too few cases: {levels:quoted}.",
    "gap.caption": Forms(
        "The candidate's {metric} by {slicing}, from pooled predictions",
        thesis="The candidate's {metric} in the subgroups of {slicing}",
    ),
}
