"""This module says which changes of a library's version may change what a plan means."""

import re
from collections.abc import Mapping

_NAME = re.compile(r"[A-Za-z0-9]+([._-]+[A-Za-z0-9]+)*")
_VERSION = re.compile(
    r"\d+(\.\d+)*((a|b|rc)\d+)?(\.post\d+)?(\.dev\d+)?(\+[A-Za-z0-9.]+)?", re.ASCII
)

# Any other library that a student's code imports may be the one that supplies the model.
_SUPPLY_NO_MODEL = {
    *("python", "evalplan", "numpy", "pandas", "scipy", "joblib", "threadpoolctl", "cloudpickle"),
    *("click", "filelock", "loguru", "matplotlib", "packaging", "pillow", "plotly", "psutil"),
    *("pyarrow", "pydantic", "pytest", "pyyaml", "requests", "rich", "seaborn", "setuptools"),
    *("tqdm", "typer", "typing-extensions"),
}


def canonical(name: str) -> str:
    return re.sub(r"[._-]+", "-", name).lower()


def minor_release(version: str) -> str:
    return ".".join(re.findall(r"\d+", version)[:2])


def changes_models(name: str, was: str | None, now: str | None) -> bool:
    """`l1_ratio: 1` alone makes a lasso in scikit-learn 1.9, and a ridge in 1.6."""
    other = minor_release(was or "") != minor_release(now or "")
    return other and canonical(name) not in _SUPPLY_NO_MODEL


def plain_versions(versions: Mapping[str, str]) -> dict[str, str]:
    """A record is not trusted, so only what no installer takes for a URL, file or option stays."""
    return {
        canonical(name): version
        for name, version in versions.items()
        if _NAME.fullmatch(name) and _VERSION.fullmatch(version)
    }
