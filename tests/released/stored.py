"""The studies that format 1 stored, and what that release answered for each."""

import json
import shutil
from importlib.metadata import version
from pathlib import Path

import pytest
import yaml

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures" / "format-1-studies"
EXPECTED = {
    f"{path.parent.name}/{plan}": answers
    for path in sorted(FIXTURES.glob("*/expected.json"))
    for plan, answers in json.loads(path.read_bytes()).items()
}
SAME_SCIKIT_LEARN = version("scikit-learn").startswith("1.9.")
"""Another release may fit other models, and word its own errors otherwise."""


def copy_of(name, top):
    """The plan's path, in a copy of its folder."""
    folder, plan = name.split("/")
    return Path(shutil.copytree(FIXTURES / folder, top / folder)) / "plans" / f"{plan}.yaml"


def edit(plan, changes):
    """Sets dotted keys of a draft."""
    values = yaml.safe_load(plan.read_bytes())
    for field, value in changes.items():
        *sections, key = field.split(".")
        holder = values
        for section in sections:
            holder = holder.setdefault(section, {})
        holder[key] = value
    plan.write_text(yaml.safe_dump(values, sort_keys=False), encoding="utf-8")


def assert_holds(actual, expected, where="", tolerance=1e-9):
    """Every stored value comes again. Keys may be added, and a float's last bits may move."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert key in actual, f"{where}.{key} is gone"
            assert_holds(actual[key], value, f"{where}.{key}", tolerance)
    elif isinstance(expected, list):
        assert len(actual) == len(expected), where
        for index, value in enumerate(expected):
            assert_holds(actual[index], value, f"{where}.{index}", tolerance)
    elif isinstance(expected, float):
        assert actual == pytest.approx(expected, rel=tolerance, abs=tolerance), where
    else:
        assert actual == expected, where


def beyond_the_machine(deviations):
    """Other versions and another processor are minor, and are no doing of the format."""
    return [
        (deviation.field, deviation.severity)
        for deviation in deviations
        if deviation.severity != "minor" or not deviation.field.startswith("environment.")
    ]
