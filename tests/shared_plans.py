"""Copies of the shared plans, with a reason for each finding that rightly blocks one."""

import shutil

from planner.plan import yaml_text
from tests.support import SHARED

REPEATED_MESSAGES = {"leakage.duplicates": "Repeated messages are part of real traffic."}
ACCEPTED = {
    "sms-spam": REPEATED_MESSAGES,
    "speed-text": REPEATED_MESSAGES,
    "wine-seeds": {"leakage.duplicates": "The published file is used as it is."},
    "heart-sites": {"splits.few_groups": "Only four hospitals took part."},
}


def copy_shared(top):
    for folder in ("studies", "theses", "next"):
        shutil.copytree(SHARED / folder, top / folder, copy_function=shutil.copyfile)
        for inner in (top / folder, *(top / folder).rglob("*/")):
            inner.chmod(0o755)


def with_accept(plan):
    """Add the reasons to this copy of a shared plan, and return its path."""
    if reasons := ACCEPTED.get(plan.stem):
        text = plan.read_text("utf-8")
        plan.write_text(f"{text}\n{yaml_text.dump({'accept': reasons})}", "utf-8")
    return plan
