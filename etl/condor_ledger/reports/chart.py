"""The trend chart's geometry. One SVG template draws it for both the page and the PDF."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from condor_ledger.periods import month_title
from condor_ledger.reports import numerals
from condor_ledger.reports.figures import Figures
from condor_ledger.reports.wording import unit

# They differ in lightness as well as hue, so they survive colour blindness and a grey printer.
BLUE, PALE_BLUE, ORANGE, GREY = "#1f5f99", "#a9cbe8", "#d55e00", "#8593a0"
HEIGHT, _TOP, _BASE = 284, 24, 248
# Horizontal positions are percentages, so the chart fits any width and its text keeps its size.
_LEFT = 8
_MOST_LABELS = 12


class Series(NamedTuple):
    name: str
    colour: str
    values: list[float | None]
    is_line: bool = False


@dataclass(frozen=True)
class Trend:
    title: str
    unit: str
    months: list[str]
    series: list[Series]


def trend_of(figures: Figures) -> Trend:
    months = figures.trend
    is_scaled = figures.leads_with_scores
    totals = list(map(figures.main_hours, months))
    if is_scaled and any(month.pledged_hepspec_hours for month in months):
        toward = [month.toward_pledge_hepspec_hours or 0 for month in months]
        other = [max(total - part, 0) for total, part in zip(totals, toward, strict=True)]
        series = [
            Series("Toward pledges", BLUE, [*toward]),
            *[Series("Other work", PALE_BLUE, [*other])] * any(value > 1e-6 for value in other),
            Series("Pledged", ORANGE, [month.pledged_hepspec_hours for month in months], True),
        ]
    else:
        series = [Series("Delivered", BLUE, [*totals])]
    is_imported = [month.month in figures.imported_months for month in months]
    if any(is_imported):
        for bars in (each for each in series if not each.is_line):
            bars.values[:] = [0 if i else v for i, v in zip(is_imported, bars.values, strict=True)]
        values = [total * i for i, total in zip(is_imported, totals, strict=True)]
        series.insert(0, Series("Imported totals", GREY, [*values]))
    title = f"Delivered {unit(figures)} by month"
    return Trend(title, unit(figures), [month.month for month in months], series)


def _step(highest: float) -> float:
    """A round distance that gives at most five grid lines above zero."""
    power = 10.0 ** math.floor(math.log10(highest / 5))
    return next(size * power for size in (1, 2, 2.5, 5, 10) if size * power * 5 >= highest)


def geometry(trend: Trend) -> dict[str, Any]:
    count = len(trend.months)
    stacked = [series for series in trend.series if not series.is_line]
    lines = [series for series in trend.series if series.is_line]
    totals = [sum(series.values[n] or 0 for series in stacked) for n in range(count)]
    highest = max(totals + [value or 0 for line in lines for value in line.values])
    # A young ledger's few months keep the width of a bar, and leave room for those to come.
    step, slot = _step(highest), (100 - _LEFT) / max(count, 6)
    ticks = [step * n for n in range(math.ceil(highest / step) + 1)]

    def y(value: float) -> float:
        return round(_BASE - (_BASE - _TOP) * value / ticks[-1], 2)

    def x(position: float) -> str:
        return f"{_LEFT + slot * position:.2f}%"

    bars, marks, labels = [], [], []
    every = math.ceil(count / _MOST_LABELS)
    labelled_year = ""
    for n, month in enumerate(trend.months):
        below = 0.0
        for series in trend.series:
            if not (value := series.values[n]):
                continue
            hint = f"{month_title(month)}, {series.name.lower()}: {numerals.amount(value)}"
            shape: dict[str, Any] = {"colour": series.colour, "hint": hint}
            if series.is_line:
                marks.append(shape | {"x1": x(n + 0.04), "x2": x(n + 0.96), "y": y(value)})
                continue
            top = y(below + value)
            place = {"x": x(n + 0.17), "width": f"{slot * 0.66:.2f}%", "y": top}
            bars.append(shape | place | {"height": round(y(below) - top, 2)})
            below += value
        if (count - 1 - n) % every == 0:
            # A total stands above the pledge's mark where the two would collide.
            near = [y(v) for line in lines if (v := line.values[n]) and 0 < y(below) - y(v) < 17]
            labels.append(
                {
                    "x": x(n + 0.5),
                    "month": month_title(month)[:3],
                    "year": month[:4] if month[:4] != labelled_year else "",
                    "total": numerals.short(below) if every == 1 and below else "",
                    "total_y": round(min([y(below), *near]) - 5, 2),
                    "is_last": n == count - 1,
                }
            )
            labelled_year = month[:4]
    grid = [{"y": y(tick), "text": numerals.short(tick)} for tick in ticks]
    return {
        "title": trend.title,
        "height": HEIGHT,
        "base": _BASE,
        "left": f"{_LEFT}%",
        "grid": grid,
        "bars": bars,
        "marks": marks,
        "labels": labels,
    }
