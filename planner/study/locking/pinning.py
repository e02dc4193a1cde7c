"""A lock pins the weights of each named encoder, and later commands compare them."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

from planner.catalogue import pretrained
from planner.catalogue.layout import lay_out
from planner.catalogue.prefixes import expected_prefix
from planner.core.descriptions import EncoderPin
from planner.core.errors import DeviationError, PlanError
from planner.core.files import on_disk
from planner.core.findings import Finding, blocking, error
from planner.experiment.experiment import Experiment
from planner.experiment.hypothesis import Hypothesis
from planner.learners.steps import NamedEncoder, named_encoders
from planner.report.results.lines import listed
from planner.trust.changes import compare_encoders

if TYPE_CHECKING:
    from planner.data.dataset import Dataset

_SIGN_OF = {"images": "processor_config", "texts": "tokenizer|vocab|piece"}
_FIX = (
    "Check the name on the Hugging Face hub, and the connection. A private model needs "
    "`hf auth login`. A folder is given relative to the plan."
)


def pin_encoders(
    experiment: Experiment, folder: Path, kept: Collection[EncoderPin]
) -> tuple[EncoderPin, ...]:
    """An amendment keeps its pins, so that it never picks up a newer upload."""
    pins, faults = {(pin.model, pin.revision): pin for pin in kept}, []
    named = {(e.model, e.revision): e for m in experiment.stated() for e in named_encoders(m)}
    for (model, revision), encoder in named.items():
        try:
            if model and (model, revision) not in pins:
                pins[model, revision] = _pin(encoder, model, folder)
        except pretrained.EncoderError as fault:
            message = f"The encoder {model} {fault}"
            not_found = isinstance(fault, pretrained.EncoderNotFoundError)
            fix = _FIX if not_found else "Choose another model."
            faults.append(error("model.encoder", f"{encoder.field}.model", message, fix))
    if faults:
        raise PlanError(faults)
    return tuple(pin for key, pin in sorted(pins.items(), key=str) if key in named)


def _pin(encoder: NamedEncoder, model: str, folder: Path) -> EncoderPin:
    place, commit = on_disk(folder, model.replace("\\", "/")), None
    if place.is_dir():
        if encoder.revision:
            raise pretrained.EncoderNotFoundError("is a folder, which has no revision.")
    elif model.startswith("."):
        raise pretrained.EncoderNotFoundError("is a folder that is not there.")
    else:
        place = pretrained.download(model, encoder.revision)
        commit = place.name
    files = pretrained.model_files(place)
    pretrained.refuse_unusable(place, files)
    return EncoderPin(model, encoder.revision, commit, files)


def mismatches(
    hypothesis: Hypothesis, dataset: "Dataset", pins: Collection[EncoderPin]
) -> Iterator[Finding]:
    """Find a model of texts that is given images, or the reverse."""
    for learner in hypothesis.stated:
        lanes = lay_out(learner.steps, dataset.kinds, learner.features(dataset.features)).lanes
        for encoder, pin, lane in product(named_encoders(learner), pins, lanes):
            if (encoder.model, encoder.position) == (pin.model, next(iter(lane.positions), None)):
                for column in lane.columns:
                    what = "images" if column in dataset.files else "texts"
                    if not any(re.search(_SIGN_OF[what], name) for name in pin.files):
                        message = f'{pin.model} is no model of {what}, which "{column}" holds.'
                        fix = "Choose another, give the step columns, or set data.file_columns."
                        yield error("model.encoder", f"{encoder.field}.model", message, fix)


def lacking_prefixes(
    hypothesis: Hypothesis, pins: Collection[EncoderPin], folder: Path
) -> Iterator[Finding]:
    """A plan that states a prefix, even an empty one, has made its choice."""
    for learner in hypothesis.stated:
        for encoder, pin in product(named_encoders(learner), pins):
            step, place = learner.steps[encoder.position], _place(pin, folder)
            chosen = "prefix" in step.parameters or f"{step.label}.prefix" in learner.model.tune
            if (
                chosen
                or not place
                or (encoder.model, encoder.revision) != (pin.model, pin.revision)
            ):
                continue
            if prefix := expected_prefix(pin.model, place):
                message = (
                    f"{pin.model} was trained with a prefix before every text, and "
                    f"{learner.name} gives it none, which can cost it accuracy."
                )
                fix = f"Give {step.label} the parameter prefix: {json.dumps(prefix)}"
                yield blocking("model.encoder_prefix", f"{encoder.field}.model", message, fix)


def _place(pin: EncoderPin, folder: Path) -> Path | None:
    return (
        pretrained.downloaded(pin.model, pin.commit) if pin.commit else on_disk(folder, pin.place)
    )


def present_pins(locked: Iterable[EncoderPin], folder: Path) -> list[EncoderPin]:
    """Pin the encoders on this machine. Nothing is downloaded, and an absent one is no change."""
    present = []
    for pin in locked:
        place = _place(pin, folder)
        if place and place.is_dir():
            # Of a download that was cut short, the rest is fetched and checked when it is needed.
            to_come = pin.files if pin.commit else {}
            present.append(replace(pin, files=to_come | pretrained.model_files(place)))
    return present


def refuse_other_weights(locked: Collection[EncoderPin], folder: Path) -> None:
    """This guards a command that cached vectors might carry through without loading any weights."""
    if changed := compare_encoders(locked, present_pins(locked, folder)):
        fix = "Put the locked files back, or record the change with planner amend and run again."
        raise DeviationError(
            f"An encoder is not what was locked:\n{listed(changed)}\n{fix}", changed
        )
