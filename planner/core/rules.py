"""A study keeps the rules of its first lock, so that an upgrade never changes its verdict.

Each switch names one thing that a release does otherwise than the one before it.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rules:
    number: int
    """A lock stores this number, which is the format of the study's first lock."""

    @property
    def counts_each_split_once(self) -> bool:
        """A fold that repeats an earlier split is no new evidence."""
        return self.number >= 2

    @property
    def refuses_misfit_thresholds(self) -> bool:
        """A fixed threshold must be in the units of the model's scores."""
        return self.number >= 2

    @property
    def fits_in_time_order(self) -> bool:
        """The rows of a time study reach the models in time order, not in the file's."""
        return self.number >= 2

    @property
    def refuses_ignored_settings(self) -> bool:
        """A tuned key that a boosting library would ignore stops the run."""
        return self.number >= 2

    @property
    def model_releases_are_major(self) -> bool:
        """Another minor release of a library that supplies a model is a major difference."""
        return self.number >= 2

    @property
    def hashes_binary_files_exactly(self) -> bool:
        """Line ends are overlooked in text files alone."""
        return self.number >= 2

    @property
    def lists_files_portably(self) -> bool:
        """A listed path has its letter case checked, and a folder's litter is left out."""
        return self.number >= 2

    @property
    def findings_block(self) -> bool:
        """A finding that can make the verdict wrong stops a lock until it is accepted."""
        return self.number >= 3

    @property
    def needs_every_setting(self) -> bool:
        """A setting that fails on every fold stops the study, since it thins out a search."""
        return self.number >= 3

    @property
    def weighs_classes_by_label(self) -> bool:
        """Weights and priors name their classes, because a list would leave the order open."""
        return self.number >= 3

    @property
    def refuses_unbeatable_trivial(self) -> bool:
        """The trivial baseline may not have the best score that the primary metric can give."""
        return self.number >= 3

    @property
    def refuses_incomplete_encoders(self) -> bool:
        """A text encoder that lacks some of its weights does not get random ones."""
        return self.number >= 3

    @property
    def brightens_deep_images(self) -> bool:
        """Images of over 8 bits are scaled by the bits that they use, and keep their precision."""
        return self.number >= 3

    @property
    def doubts_mixed_up_scores(self) -> bool:
        """Submitted scores that look reversed or permuted need a reason."""
        return self.number >= 3

    @property
    def reads_codes_alike_in_all_parts(self) -> bool:
        """The code 1 in a test file is the code 01 of the training file."""
        return self.number >= 3

    @property
    def reads_punctuated_answers(self) -> bool:
        """A model's answer "C." is the class C."""
        return self.number >= 3

    @property
    def refuses_placeholder_targets(self) -> bool:
        """A given part that has one stand-in for all its targets is not scored."""
        return self.number >= 3

    @property
    def tests_by_halves(self) -> bool:
        """Repeated or grouped folds are tested by `half_samples`, unless the plan names a test."""
        return self.number >= 3

    @property
    def guards_small_samples(self) -> bool:
        """An interval over test rows allows for few rows, few groups and few disagreements."""
        return self.number >= 3

    @property
    def resamples_whole_groups(self) -> bool:
        """An own metric gets each copy of a group whole, with its rows in order."""
        return self.number >= 3

    @property
    def ranks_within_groups(self) -> bool:
        """Precision and recall at k take the top rows of each group."""
        return self.number >= 3

    @property
    def judges_the_mean_gain(self) -> bool:
        """Every interval is that of the mean gain, and so is the default test over data sets."""
        return self.number >= 3

    @property
    def needs_a_judged_slice(self) -> bool:
        """A slice clause that nothing tested is not met."""
        return self.number >= 3

    @property
    def keeps_intervals_in_range(self) -> bool:
        """An interval holds only gains that the metric allows."""
        return self.number >= 3

    @property
    def forgives_what_is_put_back(self) -> bool:
        """An amendment that is put back, with nothing run in between, keeps the status."""
        return self.number >= 3

    @property
    def forgives_answers_to_findings(self) -> bool:
        """Rewording a reason under `accept`, or answering a new finding, keeps the status."""
        return self.number >= 3

    @property
    def compares_every_verdict(self) -> bool:
        """A rerun must repeat the verdict of each unchanged hypothesis, and not only of `main`."""
        return self.number >= 3

    @property
    def calls_untrained_code(self) -> bool:
        """Code that is not trained predicts a few rows at a time, so that a stop loses little."""
        return self.number >= 3

    @property
    def refuses_archived_keys(self) -> bool:
        """No file that a lock archives may hold the key to a service."""
        return self.number >= 3

    @property
    def salts_guessable_columns(self) -> bool:
        """A lock holds no hash from which a column could be found by trying."""
        return self.number >= 3

    @property
    def hands_over_types(self) -> bool:
        """Own code gets pandas' types, and the tuned keys that its function takes as arguments."""
        return self.number >= 3


TODAY = Rules(3)
"""These are the rules of a new study."""
