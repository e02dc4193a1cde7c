"""This module takes the machine's folders out of a message, as they often name their owner."""

import os
import re
from pathlib import Path
from urllib.parse import quote

HOME = "~"
_SEPARATOR = r"[\\/]+"
# A worker on a cluster has another home, and so had the machine on which a study began.
_ANY_HOME = re.compile(
    r"(?:\b[A-Za-z]:|/mnt/[a-z]|(?<![\w.~/]))[\\/]+(?:home|Users)[\\/]+"
    r"(?:[^\\/'\"\n,:;]{1,40}(?=[\\/'\"])|[^\\/'\"\s]+)"
)
_ROOT = r"(?:~|[A-Za-z]:|file:)?[\\/]+"
_QUOTED_FOLDERS = re.compile(rf"""(?<!\w)(['"]){_ROOT}(?:(?!\1).)+[\\/](?=(?:(?!\1).)*\1)""")
# A folder's name may hold single spaces, as "OneDrive - My University" does.
_FOLDER = r"(?:[^\\/\s.,:;)]+ ){0,5}[^\\/\s]+[\\/]+"
_PLAIN_FOLDERS = re.compile(rf"(?:^|(?<=[\s(\[=,])){_ROOT}(?:{_FOLDER})+(?=[^\\/\s])")


def without_folders(message: str) -> str:
    """Only the last part of each absolute path is left."""
    message = _QUOTED_FOLDERS.sub(r"\1.../", without_home(message))
    return _PLAIN_FOLDERS.sub(".../", message)


def without_home(message: str) -> str:
    home = os.path.expanduser(HOME)  # noqa: PTH111  (Path.home raises where there is none)
    spellings = {home, os.path.realpath(home), quote(home.replace("\\", "/"), safe="/:")}
    for spelling in sorted(spellings, key=len, reverse=True):
        if len(Path(spelling).parts) > 1:
            # An error quotes its path, which doubles the backslashes of Windows.
            pattern = _SEPARATOR.join(map(re.escape, re.split(_SEPARATOR, spelling)))
            message = re.sub(rf"(?<![\w.]){pattern}(?![\w-])", HOME, message, flags=re.IGNORECASE)
    return _ANY_HOME.sub(HOME, message)
