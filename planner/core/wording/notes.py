"""These are the words of the caveats beside a verdict, and of the notes on single results."""

from planner.core.wording.forms import Forms, Wording

_ONE_SPLIT = (
    "The interval holds for the models as they were fitted here. It reflects the sampling of test "
    "observations, and not how the models would vary with other training data"
)

_OF_SCHEMES: Wording = {
    "caveat.all_test": "The interval covers the choice of items from the same source. It does not "
    "cover other answers that a system might give when it is asked again.",
    "caveat.signature": Forms(
        "The signature of {metric} is: {signature}.",
        thesis="The settings of {metric} were as follows: {signature}.",
    ),
    "caveat.supplied_outputs": "The outputs of {name} were made before the lock, so the record "
    "cannot show how.",
    "caveat.given": Forms(
        "A given split compares these fitted models. Its interval covers the choice of test rows "
        "from the same source, not other training rows or other sources.",
        thesis=_ONE_SPLIT + " or perform on data from other sources.",
    ),
    "caveat.holdout": Forms(
        "A holdout compares these fitted models. Its interval covers the choice of test rows, not "
        "how the models would change with other training rows.",
        thesis=_ONE_SPLIT + ".",
    ),
    "caveat.leave_one_group_out": "Each group is one fold, so a small group counts as much as a "
    "large one.",
    "caveat.leave_one_out": "Under leave-one-out each score is computed once, over all {rows}, and "
    "there is no test. Each {row} is scored by another fit, which biases ranking metrics and R² "
    "downwards.",
    "caveat.split_half": "The claim is about models trained on {share:.0%} of the {rows}. A model "
    "trained on all of them usually scores better, and the two models can then change places if "
    "one of them needs more data.",
    "caveat.time": Forms(
        "Successive time periods are not independent. If the data drifts slowly, the interval is "
        "too narrow, and the gain need not hold in later periods.",
        thesis="Successive periods are not independent. If the data drift slowly, the intervals "
        "are too narrow, and the gain need not hold in later periods.",
    ),
}

_OF_TESTS: Wording = {
    "caveat.independent_folds": "The {test} treats folds as independent although their training "
    "{rows} overlap, so it finds a difference too often. The corrected t-test is shown beside it.",
    "caveat.approximate": "The {test} is approximate. With unstable learners, such as single "
    "trees, it can find a difference more often than alpha says.",
    "caveat.error_rate": "In simulations of a similar design with two equally good models, the "
    "{test} found a difference in up to {rate} of studies at a level of 5%.",
    "caveat.repeated_folds": "Of the {folds} folds, {copies} only repeat an earlier division of "
    "the {rows}. They add nothing to the test's variance or degrees of freedom.",
    "caveat.few_groups": "The test {rows} come from only {groups} groups, so the intervals are "
    "rough.",
    "caveat.slices": "A {slice}'s interval covers the choice of its {rows} only. It takes the "
    "fitted models as fixed, so it can be narrower than the interval over folds.",
    "caveat.by_the_interval": "The p-value tests for no difference at all. This claim rests on the "
    "interval alone.",
    "caveat.over_datasets": Forms(
        "Each data set counts once, whatever its size. The claim reaches other data only as far "
        "as these sets stand for it.",
        thesis="A small data set weighed as much as a large one. The result extends to other "
        "problems only as far as these data sets are representative of them.",
    ),
    "caveat.on_every_dataset": "On every data set, {caveat}",
    "caveat.on_datasets": "On {names:quoted}, {caveat}",
    "caveat.on_dataset": "On {name:quoted}: {caveat}",
    "caveat.more_datasets": "The full report has more such notes, for {count:,} data "
    "set{count:plural}.",
}

# Over several data sets, a caveat with the argument `model` is repeated beside the whole verdict.
_OF_MODELS: Wording = {
    "caveat.pretrained": "{encoder} was pretrained elsewhere. If this data is public, its "
    "pretraining may have seen the test {rows}.",
    "caveat.unchecked_encoder": "The origin of the encoder {encoder} is unchecked, so nothing "
    "shows that it never saw the test {rows}.",
    "caveat.texts_cut": "Of {texts:,} text{texts:plural} in {column:quoted}, {cut:,} had to be cut "
    "to the {tokens:,} tokens that {encoder} reads.",
    "caveat.supplied": "The answers of {name:quoted} were supplied in the column {column}, so "
    "{nothing_shows} how they were made.",
    "caveat.invalid_answers": "{model:quoted} gave no valid answer on {invalid:,} of {total:,} "
    "test {rows}, which count as wrong.",
    "caveat.failed_calls": "Of the {total:,} calls of {model:quoted}, {failed:,} failed or gave "
    "nothing that the metric can read. As planned, those count as no answer.",
    "caveat.failed_ratings": "The judge failed on {failed:,} of the {total:,} outputs of "
    "{model:quoted}. Those get the value that was planned for a failure.",
    "caveat.seeds_agree": "{model:quoted} predicts the same under each of its {seeds} seeds. "
    "Either nothing in it is random, or the seed does not reach it.",
    "caveat.seed_range": "from {low:.4g} to {high:.4g} over the {seeds} seeds of {name:quoted}",
    "caveat.seeds_vary": "The score ranges {ranges:series}. The interval includes that spread, but "
    "not a rare failure of training that none of these seeds met.",
    "caveat.backwards": "{model:quoted} ranks far worse than chance, as it would if it gave a time "
    "in place of a risk. No comparison with it holds until that is ruled out.",
    "caveat.no_curves": "The integrated Brier score needs survival curves, and there are none for "
    "{names:quoted}.",
    "caveat.flags_nothing": "{model:quoted} flags no {row} in {silent} of {folds} {test_part}s. "
    "That happens where no threshold, or only a very high one, meets the floor.",
}

_OF_METRICS: Wording = {
    "caveat.mape_undefined": "MAPE is undefined: it divides by the true value, which is 0 in "
    "{count:,} test {row}{count:plural}.",
    "caveat.mape_near_zero": "MAPE divides by the true value, which is near 0 in {count:,} test "
    "{row}{count:plural} (under {share:.0%} of the median). Small errors there can decide the "
    "score.",
    "caveat.certain_and_wrong": "{model:quoted} gave the true class a probability of 0 in "
    "{count:,} prediction{count:plural}. Its log loss is finite only because probabilities are "
    "clipped, as in scikit-learn, and depends on where.",
    "caveat.no_positive": "The {metric} leaves out {count:,} group{count:plural} with no positive.",
    "caveat.no_probabilities": "Without probabilities from {names:quoted}, {metrics} cannot be "
    "computed there.",
}

_ON_COMPARISONS: Wording = {
    "note.not_fitted": "It could not be fitted on every fold.",
    "note.undefined": "{metric} is undefined for {name:quoted}",
    "note.undefined_on": "{metric} is undefined for {name:quoted} on fold{count:plural} {folds}",
    "note.no_gain": "No gain can be computed: {reasons:series}.",
    "note.missing_on_datasets": "No gain can be computed: a score is missing on {names:quoted}, "
    "and no set is left out.",
    "note.predict_alike": "The two models predict alike on every test {row}.",
    "note.same_on_any_rows": "The gain is the same whichever test {rows} are drawn.",
    "note.same_on_folds": "The gain is the same on every fold.",
    "note.same_on_halves": "The gain is the same on both halves of every repeat.",
    "note.no_variance": "With no variance there is no interval and no p-value.",
    "note.same_on_datasets": "The gain is the same on every data set, so there is no interval and "
    "no p-value.",
    "note.unbounded": "With so few repeats, the interval has no bounds at this level.",
    "note.no_interval": "The test gives no interval at this level.",
    "note.ranks_and_mean": "The gain and its interval are those of the mean. The p-value comes "
    "from signed ranks.",
    "note.hodges_lehmann": "The gain is the mean over {units}. The interval is that of the "
    "Hodges-Lehmann estimate, {estimate:+.4g}.",
    "note.hodges_lehmann_of_datasets": "The interval is that of the Hodges-Lehmann estimate of the "
    "gain, {estimate}.",
    "note.f_test": "F has {first} and {second} degrees of freedom.",
    "note.disagreements": "Only the candidate is right on {wins:,} {rows}, and only the other "
    "model on {losses:,}.",
    "note.delong_needs_two": "DeLong's test needs two {rows} of each class.",
    "note.single_row": "A single {row} cannot be resampled, so there is no interval.",
    "note.single_group": "A single group cannot be resampled, so there is no interval.",
    "note.mostly_undefined": "The metric is undefined on {undefined:,} of {total:,} resamples, so "
    "there is no interval.",
    "note.partly_undefined": "The metric is undefined on {undefined:,} of {total:,} resamples, "
    "which are left out.",
    "note.failed_in_half": "It failed within a half of the {rows}, so there is no test.",
    "note.undefined_in_half": "The metric is undefined in a half of the {rows}, so there is no "
    "test.",
}

_ON_SLICES: Wording = {
    "note.empty_slice": "Cannot be scored. No test {row} falls in it.",
    "note.too_few_classes": "Cannot be scored. It holds only {classes:quoted}, so {metric} is "
    "undefined.",
    "note.undefined_in_slice": "Cannot be scored: {metric} is undefined here for {names:quoted}.",
    "note.too_few_events": "Cannot be scored: it holds no event that another row outlasts.",
    "note.scored_by_recall": "It holds only {classes:quoted}, so it is scored by recall.",
    "note.some_classes": "Averaged over the classes that it holds: {classes:quoted}.",
    "note.alike_in_slice": "The two models predict alike here{consequence}.",
    "note.constant_in_slice": "The gain does not vary here{consequence}.",
    "note.so_no_interval": ", so there is no interval",
    "note.gain_on_ranks": "On ranks taken within each fold the gain is {gain}.",
    "note.pooling": "Pooling mixes fits whose scores can differ in scale, as under different "
    "settings.",
    "note.ranks_disagree": Forms(
        "The {slice} would be {pooled} on pooled scores and {ranked} on ranks, so it is "
        "unresolved.",
        thesis="The condition is unresolved here, because its outcome changes when scores are "
        "replaced by their ranks within each fold, which puts all folds on one scale.",
    ),
}

WORDING: Wording = _OF_SCHEMES | _OF_TESTS | _OF_MODELS | _OF_METRICS | _ON_COMPARISONS | _ON_SLICES
