"""These words say what a design can detect, and how a study can go on after its verdict."""

from planner.core.wording.forms import Forms, Wording

# Each of these follows the word "if".
_ASSUMPTIONS: Wording = {
    "power.if.rows": "the two models disagree on {share} of the {rows}",
    "power.if.classes": "the two models disagree on {share} of each class",
    "power.if.positives": "the two models disagree on {share} of the positives",
    "power.if.negatives": "the two models disagree on {share} of the negatives",
    "power.if.f1": "the two models disagree on {share} of the positives and as many negatives",
    "power.if.scores": "both models have a ROC-AUC near {auc} and their scores correlate at "
    "{correlation} within a class",
    "power.if.errors": "both models explain {explained:.0%} of the variance and their errors "
    "correlate at {correlation}",
    "power.if.groups": "{assumption}, and the gains within a group correlate at {correlation}",
    "power.if.pilot": "the gain varies by {spread} from {unit} to {unit}, as the author's pilot "
    "found",
}

_BEFORE: Wording = {
    "page.key.test.spread": "A pilot put the spread of the gain at {value}.",
    "power.rows": "{count:,} {rows}",
    "power.groups": "{count:,} {rows} in {groups:,} groups",
    "power.about": "about {gain}",
    "power.between": "{low} to {high}",
    "power.relative": "{amount} times the target's {measure}",
    "power.shows.superiority": "a gain in {metric} of {amount}",
    "power.shows.non_inferiority": "that an equally good model is within {amount} in {metric}",
    "power.shows.equivalence": "that equal models are within {amount} in {metric}",
    "power.detects": "With {size}, the study has an {power:.0%} chance to show {what}, if "
    "{assumption}.",
    "power.range": "With {size}, the study has an {power:.0%} chance to show {what}, if "
    "{assumption}. The more alike the rows of a group are, the nearer it is to the larger figure.",
    "power.at_worst": "If the rows of a group act as one, it is {gain}.",
    "power.too_few": "With {size}, the study is too small to show any gain, if {assumption}.",
    "power.needs.min_gain": "The required {asked} would take about {size}.",
    "power.needs.margin": "The margin of {asked} would take about {size}.",
    "power.none": "No figure is given for the gain that this study can show, since {reason}.",
    "power.none.time": "later {rows} depend on earlier ones",
    "power.none.metric": "no estimate has been validated for {metric}",
    "power.none.data_sets": "it is not known how much the gain varies among data sets",
    "power.none.test": "no estimate has been validated for this test",
    "power.none.spread": "it is not known how much the gain in {metric} varies",
    "power.none.groups": "the number of groups is not stated",
    "power.none.parts": "the sizes of the test parts are not known yet",
    "power.none.prevalence": "the share of positives is not stated",
    "power.supply.groups": "State the fewest that you expect, as data.pending.groups.",
    "power.supply.parts": "Check the plan again once the data is there.",
    "power.supply.prevalence": "State it, as in data.pending.prevalence: [0.2, 0.3].",
    "power.supply.explore": "To measure how much the gain varies, run planner explore and add the "
    "line that it gives.",
    "power.supply.development": "To measure how much the gain varies, set splits.development to "
    "{share}, run planner explore, and add the line that it gives.",
    "power.supply.other_data": "To measure how much the gain varies, run planner explore on "
    "similar data from elsewhere, and add the line that it gives.",
    "power.pilot": "To plan with what these rows show, add this under test in the plan, and check "
    "it again: spread: {spread}",
    "power.caption": "The smallest {what} in {metric} that a study of this design shows with "
    "{power:.0%} power, by its number of {rows}",
    "power.caption.plan": "The curve rests on the assumptions above, and on no result.",
    "power.no_pilot": "These rows cannot show how much the gain varies. That takes {count} rows, "
    "{cases} of each class and {groups} groups, and two models that differ.",
    "power.pilot_on_all": "To plan a study on new rows, add this under test in its plan: "
    "spread: {spread}",
    "power.caption.run": "The curve assumes that the gain varies as much as it did here.",
}

_AFTER: Wording = {
    "way.ruled_out.either": Forms(
        "The {coverage} interval rules out that the candidate is more than {high} better, or more "
        "than {low} worse, in {metric}. Anything between remains possible.",
        thesis="At {coverage} confidence, the data rule out that {metric:the} of {ours} is more "
        "than {high} better, or more than {low} worse, than that of {theirs}.",
    ),
    "way.ruled_out.better": Forms(
        "The {coverage} interval rules out a gain in {metric} below {low} or above {high}.",
        thesis="At {coverage} confidence, the data rule out a gain in {metric} below {low} or "
        "above {high}.",
    ),
    "way.ruled_out.worse": Forms(
        "The {coverage} interval rules out a loss in {metric} below {high} or above {low}.",
        thesis="At {coverage} confidence, the data rule out a loss in {metric} below {high} or "
        "above {low}.",
    ),
    "way.new_study": Forms(
        "About {size}, against {now} here, {aim}. That is a rough figure.",
        thesis="If the results varied as much as they did here, a new study of the same design "
        "would need roughly {size}, compared with the present {now}, {aim}.",
    ),
    "way.aim.superiority": "for an {power:.0%} chance to detect a true gain of {asked}",
    "way.aim.non_inferiority": "for an {power:.0%} chance to show that an equally good model is "
    "within the margin of {asked}",
    "way.aim.equivalence": "for an {power:.0%} chance to show that equal models are within the "
    "margin of {asked}",
    "way.aim.gap": "for an {power:.0%} chance to rule out a gap of {limit} if there is none",
    "way.aim.halve": Forms("to halve the interval", thesis="to halve the width of the CI"),
    "way.named": "A new study: {said}",
    "way.seeds": "The number of seeds would have to grow in the same proportion.",
    "way.no_size": Forms(
        "No size can be given, since {reason}.",
        thesis="No sample size is proposed for a new study, since {reason}.",
    ),
    "way.no_interval": Forms(
        "an open clause has no interval to work from", thesis="an open condition had no usable CI"
    ),
    "way.more_data_sets": "A narrower interval needs more data sets, and not more {rows} in each.",
    "way.what.strong": "The gain in {metric} over the strong baseline",
    "way.what.trivial": "The gain in {metric} over the trivial baseline",
    "way.what.slice": "The gain in the {slice} {name:quoted}",
    "way.what.gap": "The gap in {metric} by {slicing}",
    "way.missed.short": Forms(
        "{what} falls short of {limit} by {by}{bound}.",
        thesis="{what} fell short of {limit} by {by}{bound}.",
    ),
    "way.missed.over": Forms(
        "{what} exceeds {limit} by {by}{bound}.", thesis="{what} exceeded {limit} by {by}{bound}."
    ),
    "way.at_least": Forms(
        ", and by {least} even at the near end of its interval",
        thesis=", and by {least} even at the nearer bound of its CI",
    ),
}

WORDING: Wording = _ASSUMPTIONS | _BEFORE | _AFTER
