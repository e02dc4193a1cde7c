"""This program runs in a locked environment. It takes one call, and sends progress and answer."""

import os
import pickle
import sys

from planner.core.errors import InputError, PlannerError
from planner.core.shortages import shortage


def main() -> None:
    # Whatever else is printed, also by a student's code, must stay out of the answer.
    with os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)

        def send(kind: str, content: object) -> None:
            answers.write(pickle.dumps((kind, content)))
            answers.flush()

        try:
            function, request = pickle.load(sys.stdin.buffer)
            send("returned", function(progress=lambda *done: send("progress", done), **request))
        except KeyboardInterrupt:
            pass  # the caller has it too, and says so
        except (PlannerError, OSError, MemoryError) as problem:
            send("raised", InputError(said) if (said := shortage(problem)) else problem)


if __name__ == "__main__":
    main()
