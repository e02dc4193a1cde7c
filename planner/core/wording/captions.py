"""These are the parts of captions for which a thesis has other words than the report."""

from planner.core.wording.forms import Forms, Wording

WORDING: Wording = {
    "column.rows": "Rows",
    "caption.title": "{title}.",
    "caption.title_and_details": "{title}. {details:sentences}",
    "caption.numbered": "{kind} {number}. {caption}",
    "caption.on_test_part": "predictions on the {test_part}",
    "caption.on_held_out_part": "predictions on the part that this exploration held out",
    "caption.under_seeds": "{predictions} ({seeds})",
    "caption.paired": "A line joins the two models' scores on the same test {rows}. The axis "
    "covers only the observed range; {direction} is better.",
    "caption.confusion": "Confusion matrices of the {predictions}",
    "caption.repeats": "Each {row} counts once in each of the {repeats} repeats.",
    "caption.of_class": "for the class {name:quoted}",
    "caption.curves": Forms(
        "ROC and precision-recall curves {subject}, from {predictions}",
        thesis="ROC and precision–recall curves {subject}, from {predictions}",
    ),
    "caption.markers": Forms(
        "Markers show the operating points of the decisions really made{off_curve}.",
        thesis="Markers show the operating points of the actual decisions{off_curve}.",
    ),
    "caption.mixed_scales": "The scores of {names:quoted} are probabilities in some folds and "
    "margins in others, so pooling them understates how well they rank.",
    "caption.reliability_of_class": "Reliability diagram for the probability of the class "
    "{name:quoted}, in ten bins of equal width",
    "caption.reliability": "Reliability diagram for the probability of the likeliest class, in ten "
    "bins of equal width",
    "caption.calibration": "Calibration of the {predictions}",
    "caption.decision": "Decision curve, from the {predictions}",
    "caption.net_benefit": "It shows the net benefit of acting on every case whose predicted risk "
    "reaches the threshold, beside acting on all cases and on none.",
    "caption.slice_metrics": "{metrics} by {noun}, from {predictions}",
    "caption.importance": Forms(
        "Permutation importance for the candidate (exploratory): the {change} when one column is "
        "shuffled among the test rows",
        thesis="Permutation importance for the candidate (exploratory): the {change} when one "
        "feature is permuted among the test observations",
    ),
    "caption.shuffles": "{count} shuffles of the {test_part}",
    "caption.test_parts": "{count:,} {test_part}{count:plural}",
    "caption.bars": "Bars show the mean and lines one standard deviation over {over}.",
    "caption.learning": "Learning curve (exploratory): {metric} on the test {rows} after training "
    "on a share of the training {rows}",
    "caption.keeps_choices": "Each model keeps what was chosen on the whole {training_part}.",
    "caption.bands": "Bands show one standard deviation over {over}.",
}
