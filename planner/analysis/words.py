"""Numbers and lists as clauses and notes word them."""

import math


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def planned(value: float) -> str:
    """A number from the plan, as it was typed."""
    return f"{value + 0.0:.12g}"


def percent(share: float) -> str:
    return f"{100 * share:.6g}%"


def measured(value: float, *limits: float, tolerance: float = 0.0, sign: str = "+") -> str:
    """Three significant digits, and more where rounding would hide which side of a limit it is."""
    if value == 0:
        return "0"
    apart = [limit for limit in limits if abs(value - limit) > tolerance]
    magnitude = math.floor(math.log10(abs(value)))
    for digits in range(3, 18):
        if -6 <= magnitude < 12:
            text = f"{value:{sign}.{max(0, digits - 1 - magnitude)}f}"
        else:
            text = f"{value:{sign}.{digits - 1}e}"
        if all((float(text) - limit) * (value - limit) > 0 for limit in apart):
            break
    return text


def p_value(p: float, alpha: float) -> str:
    return "p < 0.001" if p < 0.001 <= alpha else f"p = {measured(p, alpha, sign='')}"
