"""The charts, as Plotly's traces. Each has a table with the same numbers and links."""

import html
import json
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from condor_ledger.sqlmodels.session import Row
from condor_ledger.text import printable
from condor_ledger.web.choice import NONE, Choice
from condor_ledger.web.links import (
    link,
    local_time,
    noun_of,
    party_title,
    period_title,
    text_of,
    title_of,
)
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


def _left_out(choice: Choice) -> list[str]:
    dimension, *names = json.loads(choice.besides or '[""]')
    return names if dimension == choice.by else []


def usage_chart(reading: Reading, choice: Choice, totals: list[Row]) -> Chart:
    """`totals` are the rows of usage_by_period."""
    periods = choice.periods()
    labels = [period_title(first, choice.step) for first, _ in periods]
    series: dict[tuple[bool, str], dict[Any, float]] = defaultdict(dict)
    for row in reading.rows("usage_series", choice):
        series[row["is_other"], row["party"] or NONE][row["first_day"]] = row["amount"] or 0

    def shown(values: list[Any]) -> list[float | None]:
        """What is unknown stays a gap."""
        sums = accumulate(float(value or 0) for value in values)
        return [
            None if value is None else total if choice.cumulative else float(value)
            for value, total in zip(values, sums, strict=True)
        ]

    traces = []
    for number, ((is_other, party), amounts) in enumerate(series.items()):
        named = [name for is_rest, name in series if not is_rest]
        only = (
            {"besides": json.dumps([choice.by, *named, *_left_out(choice)])}
            if is_other
            else {choice.by: party}
        )
        narrowed = choice.only_filters().changed(**only)
        # One list cannot leave out names of two kinds.
        is_linked = not (is_other and choice.besides and not _left_out(choice))
        starts = [choice.first if choice.cumulative else first for first, _ in periods]
        traces.append(
            {
                "type": "bar",
                "name": "all others" if is_other else _label(party_title(choice.by, party)),
                "x": labels,
                "y": shown([amounts.get(first, 0) for first, _ in periods]),
                "marker": {"color": _GREY if is_other else _COLOURS[number]},
                "customdata": [
                    link("jobs", narrowed.changed(first=start, last=last)) if is_linked else None
                    for start, (_, last) in zip(starts, periods, strict=True)
                ],
            }
        )
    for name, title in (("last_year", "a year before"), ("pledged_hepspec_hours", "pledged")):
        if traces and any(values := [row.get(name) for row in totals]):
            traces.append(_line(title, labels, shown(values), _INK, "dot"))
    title = f"{title_of(choice.measure)} by {noun_of(choice.by)}"
    axis = {"type": "date" if choice.step in ("day", "week") else "category"}
    note = "Each job counts on the day when it ended. Choose a bar to see its jobs."
    return Chart(title + ", cumulative" * choice.cumulative, traces, {"xaxis": axis}, note)


def farm_chart(states: list[Row]) -> Chart:
    colours = dict(zip(("busy", "idle", "draining", "absent"), (*_COLOURS[:3], _GREY), strict=True))
    times = [str(local_time(row["seen_at"])) for row in states]
    traces = [
        _line(name, times, [row[f"{name}_cores"] for row in states], colour)
        | {"stackgroup": "cores", "mode": "lines"}
        for name, colour in colours.items()
        if states
    ]
    return Chart("What the cores were doing", traces)


def burn_down_charts(history: list[Row], currency: str) -> list[Chart]:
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
        unit = currency if rows[0]["unit"] == "money" and currency else title_of(rows[0]["unit"])
        charts.append(Chart(f"{unit} left of {rows[0]['name'] or 'the allocation'}", traces))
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
            "base": [str(local_time(start))],
            "x": [(end - start).total_seconds() * 1000],
            "marker": {"color": colours.get(name, _COLOURS[5])},
            "text": [name],
            "hovertemplate": f"{text_of('', start)} to {text_of('', end)}<extra></extra>",
        }
        for name, row, start, end in spans
        if start and end
    ]
    layout = {"xaxis": {"type": "date"}, "yaxis": {"autorange": "reversed"}, "showlegend": False}
    return Chart(
        "Timeline", traces, layout | {"hovermode": "closest", "height": 70 + 40 * len(traces)}
    )
