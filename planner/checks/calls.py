"""These checks read the code that a plan will call, and count its calls. They call nothing."""

import os
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from planner.core.credentials import keys_in, line_with_key
from planner.core.findings import Finding, error, note
from planner.core.folds import Folds
from planner.core.words import counted
from planner.experiment.hypothesis import Hypothesis
from planner.record.student_code import files_for, imported_modules

_CLIENTS = (
    *("aiohttp", "http.client", "httpx", "requests", "urllib.request", "urllib3"),
    *("anthropic", "boto3", "cohere", "google.genai", "google.generativeai", "groq", "litellm"),
    *("huggingface_hub", "langchain", "llama_cpp", "mistralai", "ollama", "openai", "vllm"),
)


def call_findings(
    hypothesis: Hypothesis, folds: Folds | None, files: Mapping[str, bytes]
) -> Iterator[Finding]:
    if hypothesis.rules.refuses_archived_keys:
        yield from _keys_in_files(files)
    if not hypothesis.task.kind.has_items:
        return
    yield from _unstated_judge(hypothesis, files)
    if folds and (calls := hypothesis.calls_per_item * len(folds.tested_rows)):
        most = "up to " if hypothesis.metric.judge else ""
        yield note("cost.calls", "candidate", f"The plan asks for {most}{counted(calls, 'call')}.")


def _keys_in_files(files: Mapping[str, bytes]) -> Iterator[Finding]:
    keys = keys_in(os.environ)
    fix = "Set the key in the environment, and read it from os.environ."
    for path, content in files.items():
        if PurePosixPath(path).name.startswith(".env"):
            message = f"The lock would archive {path}, and hand it on with any key in it."
            yield error("code.key", "candidate", message, f"Take it out of files. {fix}")
        elif b"\0" not in content and (
            line := line_with_key(content.decode(errors="replace"), keys)
        ):
            message = f"Line {line} of {path} holds a key, which the lock would archive."
            yield error("code.key", "candidate", message, fix)


def _unstated_judge(hypothesis: Hypothesis, files: Mapping[str, bytes]) -> Iterator[Finding]:
    metric = hypothesis.metric
    if not metric.code or metric.judge is not None:
        return
    imported = imported_modules(files_for(files, metric.code, metric.files or ()))
    for client in _CLIENTS:
        if any(f"{name}.".startswith((f"{client}.", f"{client}_")) for name in imported):
            message = f"The code of {metric.code} imports {client}, so it may call a model."
            fix = "Set metric.judge: true to have its answers stored, or false if it calls none."
            yield error("metric.judge", "metric.code", message, fix)
            return
