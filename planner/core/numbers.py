"""This module prints numbers for every format. Rounding never moves one across a limit."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from planner.core.verdict import Comparison, Interval, Scores

UNDEFINED = "undefined"
_MORE_DECIMALS = 10


def decimals_for(values: Iterable[float | None]) -> int:
    """Scores near 1 get three decimals, and other scales about four significant digits."""
    largest = max((abs(value) for value in values if value), default=1.0)
    magnitude = math.floor(math.log10(largest))
    return max(0, 3 - magnitude) if magnitude >= 0 else max(3, 1 - magnitude)


def fixed(value: float | None, decimals: int, *, signed: bool = False) -> str:
    if value is None:
        return UNDEFINED
    digits = f"{abs(value):,.{decimals}f}"
    if round(value, decimals) == 0:
        return digits
    return ("−" if value < 0 else "+" if signed else "") + digits


def stated(value: float) -> str:
    """A number from the plan keeps all its digits. One with no end, as a third of alpha, is cut."""
    value = value if float(f"{value:.10g}") == float(typed(value)) else float(f"{value:.3g}")
    return typed(value).replace("-", "−", value < 0)


def typed(value: float) -> str:
    """The number is spelled as in a plan, for advice that gets copied into one."""
    return f"{value + 0.0:.12g}"


def percent(share: float) -> str:
    """A share above none is never 0%, and a share below all is never 100%."""
    value = 100 * float(share)
    return fixed(value, _keeping_sides([value], (0, 100), 1)) + "%"


def level(coverage: float) -> str:
    return f"{100 * (1 - float(stated(1 - coverage))):.10g}%"


def p_value(p: float | None, alpha: float) -> str:
    if p is None:
        return UNDEFINED
    floor = 10.0 ** min(-3, math.floor(math.log10(alpha)))
    if p < floor:
        return f"< {floor:.{round(-math.log10(floor))}f}"
    return fixed(p, _keeping_sides([p], (0, alpha), 3))


def p_statement(p: float | None, alpha: float) -> str:
    if p is None:
        return "no p-value"
    text = p_value(p, alpha)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


def _keeping_sides(values: list[float], limits: Iterable[float], decimals: int) -> int:
    """This finds the fewest decimals at which each value stays on its side of every limit."""
    pairs = [(value, limit) for limit in limits for value in values]
    last = decimals + _MORE_DECIMALS
    for places in range(decimals, last):
        if all(_side(round(v, places), x) == _side(round(v, last), x) for v, x in pairs):
            return places
    return last


def _side(value: float, limit: float) -> int:
    return int(value > limit) - int(value < limit)


@dataclass(frozen=True)
class Scale:
    """A scale says how to print one study's primary metric, and the gains in it."""

    decimals: int
    limits: tuple[float, ...]
    alpha: float
    gain_decimals: int
    """The planned comparison needs so many, and the gains beside it line up with it."""

    @classmethod
    def of(
        cls,
        limits: Iterable[float],
        alpha: float,
        models: Mapping[str, Scores],
        comparison: Comparison,
    ) -> Self:
        """`comparison` is the planned one, and `limits` are those that decide the verdict."""
        decimals = decimals_for(models[key].mean for key in ("candidate", "strong"))
        known = tuple(limits)
        main = (comparison.gain, *(comparison.interval or ()))
        needed = _keeping_sides([value for value in main if value is not None], known, decimals)
        return cls(decimals, known, alpha, min(needed, decimals + 1))

    def score(self, value: float | None) -> str:
        return fixed(value, self.decimals)

    def pair(self, first: float | None, second: float | None) -> tuple[str, str]:
        """Two scores that differ do not print alike."""
        places = self.decimals
        if first is not None and second is not None and not math.isclose(first, second):
            while round(first, places) == round(second, places):
                places += 1
        return fixed(first, places), fixed(second, places)

    def gains(self, gain: float | None, interval: Interval | None) -> tuple[str, str, str]:
        """The estimate and its two bounds get the same number of decimals."""
        values, places = (gain, *(interval or (None, None))), self.decimals_of(gain, interval)
        estimate, low, high = (fixed(value, places, signed=True) for value in values)
        return estimate, low, high

    def decimals_of(self, gain: float | None, interval: Interval | None) -> int:
        defined = [value for value in (gain, *(interval or ())) if value is not None]
        return _keeping_sides(defined, self.limits, self.gain_decimals)

    def sizes(self, size: float | None, interval: Interval | None) -> tuple[str, str, str]:
        """A size is printed like a gain, but it has no sign."""
        values, places = (size, *(interval or (None, None))), self.decimals_of(size, interval)
        estimate, low, high = (fixed(value and abs(value), places) for value in values)
        return estimate, low, high

    def gain(self, value: float | None) -> str:
        return self.gains(value, None)[0]

    def effect(self, gain: float | None, interval: Interval | None) -> tuple[str, str]:
        estimate, low, high = self.gains(gain, interval)
        return estimate, f"{low} to {high}" if interval else UNDEFINED

    def cells(self, comparison: Comparison) -> tuple[str, str, str]:
        gain, interval = self.effect(comparison.gain, comparison.interval)
        return gain, interval, p_value(comparison.p, self.alpha)
