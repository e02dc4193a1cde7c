"""The page, the chapter and the model card each say here what is special about a forecast.

Any other task gets no sentence. There is no record while the data is pending.
"""

from collections.abc import Iterable

from planner.core.descriptions import DataRecord
from planner.core.forecast import NAIVE_COLUMNS
from planner.core.message import say
from planner.core.words import counted, listing, named, noun_forms
from planner.data.task import Task


def on_the_page(task: Task, record: DataRecord | None) -> list[str]:
    forecast, lines = task.roles.forecast, list[str]()
    if forecast and record and record.time_step:
        lines.append(say("page.time_step", column=forecast.order_by, step=record.time_step))
    if forecast and forecast.lags:
        count = f" ({record.left_out.get('no_lag', 0):,} further rows)" if record else ""
        lines.append(say("page.lags", lags=listing(map(str, forecast.lags)), count=count))
    return lines


def in_the_chapter(task: Task, record: DataRecord | None, time_noun: str | None) -> list[str]:
    """These statements say what the series were, and what was known of their past."""
    forecast, said = task.roles.forecast, []
    if forecast and record:
        which = "one series"
        if forecast.series:
            which = f"a series for each {listing(map(named, forecast.series))}"
        said.append(f"The data formed {which}, in steps of {record.time_step}.")
    if forecast and forecast.lags:
        unit = noun_forms(time_noun or "time point")[forecast.lags != (1,)]
        lacking = record.left_out.get("no_lag") if record else None
        said.append(
            f"The lagged features held the outcome of {listing(map(str, forecast.lags))} {unit} "
            "earlier, and observations that lacked any of these were excluded"
            + (f" ({lacking:,} in all)." if lacking else ".")
        )
    return said


def on_the_card(task: Task, record: DataRecord | None, inputs: Iterable[str]) -> list[str]:
    forecast = task.roles.forecast
    past = (*forecast.lag_names, *NAIVE_COLUMNS.values()) if forecast else ()
    if not (forecast and record and (made := [name for name in inputs if name in past])):
        return []
    given = listing((forecast.order_by, *forecast.series, forecast.target))
    how = (
        f"The model forecasts {counted(forecast.horizon, 'step')} ahead, where one step is "
        f"{record.time_step}. planner predict works out {listing(made)} itself. In their place, "
        f"give it the columns {given}, with the earlier rows of each series, and leave the target "
        "empty on the rows to forecast."
    )
    return [how]
