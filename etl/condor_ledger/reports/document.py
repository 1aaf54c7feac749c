"""What the page and the PDF show, in order, as plain data that both templates walk through."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import Any

from condor_ledger.periods import span_title
from condor_ledger.reports import chart, numerals, sections, tables, wording
from condor_ledger.reports.figures import Figures
from condor_ledger.reports.numerals import amount, percent, roughly
from condor_ledger.reports.tables import Column, Table, Value
from condor_ledger.text import counted, printable

Block = dict[str, Any]
_FORMATS: dict[str, Callable[[Any], str]] = {
    "count": amount,
    "hours": amount,
    "change": numerals.change,
    "percent": percent,
    "seconds": numerals.duration,
    "quantity": numerals.money,
    "money": numerals.money,
    "rate": numerals.rate,
}


def _cell(column: Column, value: Value, full_bar: float | None) -> Block:
    if value is None or isinstance(value, str | date):
        text = str(value or "") or ("" if column.kind == "text" else numerals.NOTHING)
        return {"text": text, "bar": None, "mark": None}
    return {
        "text": _FORMATS[column.kind](value),
        "bar": round(min(float(value) / full_bar, 1), 4) if full_bar else None,
        "mark": round(1 / full_bar, 4) if full_bar and column.bar == "target" else None,
    }


def _full_bar(column: Column, values: list[Value]) -> float | None:
    largest = max((value for value in values if isinstance(value, int | float)), default=0)
    # One pledge that was met many times over must not shrink the others to nothing.
    lengths = {"whole": 1, "largest": largest, "target": min(max(largest, 1.1), 2), None: None}
    return lengths[column.bar]


def table(table: Table | None) -> Block | None:
    if table is None:
        return None
    columns = table.columns
    full = [_full_bar(c, [row[n] for row in table.rows]) for n, c in enumerate(columns)]
    of_total = [bar if c.bar == "target" else None for c, bar in zip(columns, full, strict=True)]
    return {
        "kind": "table",
        "title": table.title,
        "columns": [
            {"header": c.header, "is_text": c.kind == "text", "has_bar": bool(c.bar)}
            for c in columns
        ],
        "rows": [list(map(_cell, columns, row, full)) for row in table.rows],
        "total": table.total and list(map(_cell, columns, table.total, of_total)),
    }


def _text(text: str) -> Block | None:
    return {"kind": "text", "text": text} if text else None


def tiles(*shown: tuple[str, str, str]) -> Block:
    keys = ("value", "label", "detail")
    return {"kind": "tiles", "tiles": [dict(zip(keys, tile, strict=True)) for tile in shown]}


def section(title: str, introduction: str, *blocks: Block | None) -> Block | None:
    if not any(blocks):
        return None
    shown = list(filter(None, [_text(introduction), *blocks]))
    # The PDF keeps a section of few rows on one page.
    rows = sum(len(block.get("rows", ())) + 3 * len(block.get("lines", ())) for block in shown)
    return {"title": title, "blocks": shown, "rows": rows}


def _headlines(figures: Figures) -> Block:
    total, year, shown = figures.total, figures.pledges_year_to_date, []
    if figures.leads_with_scores and total.hepspec_hours:
        shown.append((roughly(total.hepspec_hours), "HEPSPEC-hours", "delivered"))
    if figures.pledges:
        so_far = f"{percent(year.total.fulfilment)} year to date" if year else ""
        shown.append((percent(figures.pledges.total.fulfilment), "of the pledge", so_far))
    if (growth := wording.growth(figures, figures.earlier)) is not None and (
        earlier := figures.earlier
    ):
        signed = f"{growth:+,.1%}".replace("-", "\u2212")
        before = span_title(earlier.first_month, earlier.last_month)
        shown.append((signed, f"in {wording.unit(figures)}", f"against {before}"))
    core_hours = (roughly(total.core_hours), "core-hours", f"for {counted(total.jobs, 'job')}")
    shown.insert(len(shown) if figures.leads_with_scores else 0, core_hours)
    if total.gpu_hours or figures.main_measure == "gpu_hours":
        gpu_hours = (roughly(total.gpu_hours), "GPU-hours", "on graphics processors")
        shown.insert(0 if figures.main_measure == "gpu_hours" else len(shown), gpu_hours)
    if total.cpu_efficiency is not None:
        shown.append((percent(total.cpu_efficiency), "CPU efficiency", "time that cores were busy"))
    accounts = "user account" + "s" * (total.user_count != 1)
    shown.append((amount(total.user_count), accounts, "with a job that ended"))
    if (award := figures.award) and (reached := award.total.share) is not None:
        target = f"against a target of {percent(award.target_share)}" if award.target_share else ""
        lead = [(percent(reached), f"of the awarded hosts' {award.total.base}", target)]
        if award.total.installed_hours and award.total.used_hours:
            of_use = percent(award.total.funded_hours / award.total.used_hours)
            lead.append((of_use, "of their use", "went to this work"))
        shown[:0] = lead
    return tiles(*shown[:4])


def trend_chart(trend: chart.Trend) -> Block | None:
    if not any(any(series.values) for series in trend.series):
        return None
    legend = [{"name": s.name, "colour": s.colour, "is_line": s.is_line} for s in trend.series]
    drawing = {"kind": "chart", "legend": legend if len(legend) > 1 else []}
    return section(trend.title, "", drawing | {"geometry": chart.geometry(trend)})


def _energy(figures: Figures) -> Block | None:
    if (energy := figures.energy) is None:
        return None
    shown = [(amount(energy.energy_kwh), "kWh", "of electricity")]
    if energy.co2_kg is not None:
        shown.append((amount(energy.co2_kg), "kg of CO2", "from that electricity"))
    return section("Energy", wording.energy_basis(energy), tiles(*shown))


def _on_page(listed: Sequence[sections.Section]) -> list[Block | None]:
    return [section(s.title, s.introduction, table(s.table)) for s in listed if s.is_on_page]


def _details(figures: Figures) -> list[Block | None]:
    """The sections after the first page."""
    lines = wording.completeness(figures)
    method = [{"label": label, "text": text} for label, text in wording.method(figures)]
    return [
        *_on_page(sections.main_sections(figures)),
        _energy(figures),
        *_on_page(sections.appendices(figures)),
        section("Method", "", {"kind": "terms", "terms": method}),
        section(
            "Completeness", "", {"kind": "list", "lines": lines}, table(tables.certainty(figures))
        ),
    ]


def made_printable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: made_printable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [made_printable(item) for item in value]
    return printable(value) if isinstance(value, str) else value


def document_of(figures: Figures) -> Block:
    pledges = figures.pledges
    if sections.front_has_pledges(figures):
        closer = section(
            "Against the pledge", "", table(tables.fulfilment("Pledges", pledges, figures))
        )
    else:
        largest = (
            tables.largest_groups(figures, sections.FIRST_PAGE_ROWS) if figures.has_groups else None
        )
        closer = section("The largest shares", "", table(largest))
    award = section("The awarded hosts", wording.award_note(figures), table(tables.award(figures)))
    front = [award, trend_chart(chart.trend_of(figures)), closer]
    document: Block = made_printable(
        {
            "site": figures.site,
            "heading": "Computing delivered",
            "period": figures.period_title,
            "coverage": wording.coverage(figures),
            "dateline": wording.dateline(figures),
            "notices": [notice._asdict() for notice in wording.notices(figures)],
            "headlines": _headlines(figures),
            "summary": wording.summary(figures),
            "glossary": wording.glossary(figures),
            "front": list(filter(None, front)),
            "details": list(filter(None, _details(figures))),
        }
    )
    return document
