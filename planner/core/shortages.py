"""This module says what the machine ran out of, in words that lead to the next step."""

import errno
import sys

_UNMAPPED = ("failed to map segment", "cannot allocate memory", "paging file is too small")


def _limit(name: str) -> str:
    """This words the limit that the process runs under, such as " of 2,048 MiB", if one is set."""
    if sys.platform != "win32":
        import resource

        if (size := resource.getrlimit(getattr(resource, name))[0]) != resource.RLIM_INFINITY:
            return f" of {size >> 20:,} MiB" if size >> 24 else f" of {size:,} bytes"
    return ""


def more_memory() -> str:
    room = "close other programs or use a machine with more memory"
    if limit := _limit("RLIMIT_AS"):
        room = f"raise this session's memory limit{limit} (ulimit -v)"
    return f"Try again after you {room}. Fewer workers (--jobs 1), rows or columns need less."


def shortage(problem: BaseException) -> str | None:
    """The result gives the cause and the next step. It is None for a problem of another kind."""
    code = getattr(problem, "errno", None)
    unmapped = isinstance(problem, ImportError) and any(
        s in str(problem).lower() for s in _UNMAPPED
    )
    if isinstance(problem, MemoryError) or code == errno.ENOMEM or unmapped:
        return f"The memory ran out.\n{more_memory()}"
    if isinstance(problem, RuntimeError) and "can't start new thread" in str(problem):
        return f"The memory, or the threads allowed (ulimit -u), ran out.\n{more_memory()}"
    file = getattr(problem, "filename", None) or "A file"
    if code == errno.EFBIG and (limit := _limit("RLIMIT_FSIZE")):
        return (
            f"{file} cannot be written, since it passes this session's file-size limit{limit}.\n"
            "Raise the limit (ulimit -f), or ask whoever set it, and try again."
        )
    if code == errno.EFBIG:
        return (
            f"{file} cannot be written, since it passes the file-size limit of its disk, which "
            "is 4 GB for FAT32.\nMove the study to another disk, and try again."
        )
    if code in (errno.ENOSPC, errno.EDQUOT):
        full = "the disk" if code == errno.ENOSPC else "your quota on the disk"
        return f"{file} cannot be written, since {full} is full.\nFree some space, and try again."
    if code in (errno.EMFILE, errno.ENFILE):
        return "Too many files are open.\nRaise the limit (ulimit -n), or use --jobs 1."
    return None
