"""The charts, as Plotly's traces. Each has a table with the same numbers and links."""

import html
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from condor_ledger.sqlmodels.session import Row
from condor_ledger.text import printable
from condor_ledger.web.choice import NONE, Choice
from condor_ledger.web.links import link, period_title, title_of
from condor_ledger.web.reading import Reading

# Okabe and Ito's colours, which stay apart under each kind of colour blindness.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
_GREY, _INK = "#aab4be", "#17222c"
Trace = dict[str, Any]


@dataclass
class Chart:
    title: str
    traces: list[Trace]
    layout: dict[str, Any] = field(default_factory=dict)
    note: str = ""
    kind = "chart"

    @property
    def is_shown(self) -> bool:
        return bool(self.traces)


def _label(text: str) -> str:
    """Plotly reads some tags in its labels, and templates in those of the pointer."""
    short = printable(text if len(text) <= 40 else f"{text[:39]}…")
    return html.escape(short, quote=False).replace("%{", "%&#123;")


def _line(name: str, x: list[Any], y: list[Any], colour: str, dash: str = "solid") -> Trace:
    line = {"color": colour, "dash": dash, "width": 2}
    return {"type": "scatter", "mode": "lines+markers" if len(x) < 40 else "lines"} | {
        "name": _label(name),
        "x": x,
        "y": y,
        "line": line,
    }


def usage_chart(reading: Reading, choice: Choice, totals: list[Row]) -> Chart:
    """`totals` are the rows of usage_by_period."""
    periods = choice.periods()
    labels = [period_title(first, choice.step) for first, _ in periods]
    series: dict[tuple[bool, str], dict[Any, float]] = defaultdict(dict)
    for row in reading.rows("usage_series", choice):
        series[row["is_other"], row["party"] or NONE][row["first_day"]] = row["amount"] or 0

    def shown(values: list[float]) -> list[float]:
        return list(accumulate(values)) if choice.cumulative else values

    traces = []
    for number, ((is_other, party), amounts) in enumerate(series.items()):
        narrowed = choice.only_filters().changed(**({} if is_other else {choice.by: party}))
        starts = [choice.first if choice.cumulative else first for first, _ in periods]
        traces.append(
            {
                "type": "bar",
                "name": "all others" if is_other else _label(party),
                "x": labels,
                "y": shown([amounts.get(first, 0) for first, _ in periods]),
                "marker": {"color": _GREY if is_other else _COLOURS[number]},
                "customdata": [
                    link("jobs", narrowed.changed(first=start, last=last))
                    for start, (_, last) in zip(starts, periods, strict=True)
                ],
            }
        )
    for name, title in (("last_year", "a year before"), ("pledged_hepspec_hours", "pledged")):
        if traces and any(values := [row[name] or 0 for row in totals]):
            traces.append(_line(title, labels, shown(values), _INK, "dot"))
    by = title_of(choice.by)
    title = f"{title_of(choice.measure)} by {by if by.isupper() else by.lower()}"
    axis = {"type": "date" if choice.step == "day" else "category"}
    note = "Each job counts on the day when it ended. Choose a bar to see its jobs."
    return Chart(title + ", cumulative" * choice.cumulative, traces, {"xaxis": axis}, note)


def farm_chart(states: list[Row]) -> Chart:
    colours = dict(zip(("busy", "idle", "draining", "absent"), (*_COLOURS[:3], _GREY), strict=True))
    times = [str(row["seen_at"]) for row in states]
    traces = [
        _line(name, times, [row[f"{name}_cores"] for row in states], colour)
        | {"stackgroup": "cores", "mode": "lines"}
        for name, colour in colours.items()
        if states
    ]
    return Chart("What the cores were doing", traces)


def burn_down_charts(history: list[Row]) -> list[Chart]:
    allocations: dict[int, list[Row]] = defaultdict(list)
    for row in history:
        allocations[row["line"]].append(row)
    charts = []
    for rows in allocations.values():
        days, left = [str(row["day"]) for row in rows], [float(row["remaining"]) for row in rows]
        traces = [_line("left", days, left, _COLOURS[0]) | {"fill": "tozeroy", "mode": "lines"}]
        if rows[0]["valid_from"] and rows[0]["valid_to"]:
            span = [str(rows[0]["valid_from"]), str(rows[0]["valid_to"])]
            traces.append(_line("an even pace", span, [float(rows[0]["granted"]), 0], _INK, "dot"))
        charts.append(Chart(f"{title_of(rows[0]['unit'])} left of the allocation", traces))
    return charts


def timeline(job: Row, runs: list[Row]) -> Chart:
    spans = [("waiting", "In the queue", job["queued_at"], job["started_at"] or job["ended_at"])]
    spans += [
        (run["outcome"], f"Run {run['run_number']}", run["started_at"], run["ended_at"])
        for run in runs
    ]
    colours = {"waiting": _GREY, "succeeded": _COLOURS[0], "interrupted": _COLOURS[1]}
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": name,
            "y": [row],
            "base": [str(start)],
            "x": [(end - start).total_seconds() * 1000],
            "marker": {"color": colours.get(name, _COLOURS[5])},
            "text": [name],
            "hovertemplate": f"{start:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M} UTC<extra></extra>",
        }
        for name, row, start, end in spans
        if start and end
    ]
    layout = {"xaxis": {"type": "date"}, "yaxis": {"autorange": "reversed"}, "showlegend": False}
    return Chart(
        "Timeline", traces, layout | {"hovermode": "closest", "height": 70 + 40 * len(traces)}
    )
