"""The words that some encoders were trained to find before every text."""

import json
import re
from pathlib import Path
from typing import Any

_BY_NAME = {
    r"(?<![a-z0-9])e5[-_].*instruct": "Instruct: Classify the given text\nQuery: ",
    r"(?<![a-z0-9])e5[-_](small|base|large)": "query: ",
    r"nomic-embed-text": "classification: ",
}
"""These encoders say so only in their model cards."""


def expected_prefix(name: str, folder: Path) -> str | None:
    """This returns the prefix for texts that serve as features, or None where the model
    needs none.
    """
    own = _settings(folder / "config_sentence_transformers.json")
    if own.get("default_prompt_name"):
        return None  # The library puts it there itself.
    stated = own.get("prompts") if isinstance(own.get("prompts"), dict) else {}
    prompts = {key.lower(): text for key, text in (stated or {}).items() if text}
    if "classification" in prompts:
        return str(prompts["classification"])
    # A model with a prompt for queries alone reads other texts as they are.
    if for_documents := prompts.get("document") or prompts.get("passage"):
        return str(prompts.get("query") or for_documents)
    # A saved copy may still know where it came from.
    names = f"{name} {_settings(folder / 'config.json').get('_name_or_path', '')}".lower()
    return next((prefix for known, prefix in _BY_NAME.items() if re.search(known, names)), None)


def _settings(path: Path) -> dict[str, Any]:
    try:
        settings = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return settings if isinstance(settings, dict) else {}
