"""These are the words in which the outputs differ from one kind of target to another.

The defaults suit a model that is trained to predict a class or a number. A lock's page shows some
of them, so a kind that has been released never rewords its own.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class TargetWording:
    # Nouns and headings

    class_noun: str = "class"
    """A text calls one of the kind's `classes` so."""
    class_plural: str = "classes"
    positive_noun: str = "positive"
    """A text calls a row that `positives` counts so."""
    positive_plural: str = "positive"
    """This follows the number of such rows in a slice on the lock's page."""
    data_heading: str = "Data"
    inputs_heading: str = "Features"

    # Methods

    aim: str = "predicting"
    """This stands between the data and the target's name, in the paragraph on methods."""
    measured: str = "in predicting"
    """This stands between the metric and the target's name, in the checklist."""
    on_leakage: str = "Would every feature be known at the moment of prediction?"
    """The checklist leaves this question to the author."""
    given_inputs: str = ""
    """Where the inputs are no features, a thesis says this in place of their types and gaps."""

    # The error review

    review_sample: str = "a seeded sample"
    """This says which of the errors `sample_errors` takes."""
    truth_heading: str = "Actual"
    cells_heading: str = "Features"
    error_score: str = "Score"
    """This heads the column of the numbers that `describe_error` gives."""

    # Models

    wrapped_how: str = ""
    """This completes "The model was fitted ..." in a thesis, where a wrapper changes that."""
    predicts: str = "{target}"
    """A model card says this. It may name any key of the plan's `data`."""
    answer: str = "the data's labels"
    """This completes "The saved model gives ..."."""
    rises_with: str = ""
    """This completes "The column must rise with ...", where a prediction only ranks the rows."""

    # Submitting and reproducing

    submitted: str = "scores"
    before_submit: str = "Export the folds: {folds}\nThen import the scores"
    rerun: str = "planner reproduce refits from the lock and compares the results.{outside}"
    unverified: tuple[str, ...] = (
        "that the models really give these predictions; planner reproduce refits them",
    )
    """`verify` lists these as what it cannot show."""
