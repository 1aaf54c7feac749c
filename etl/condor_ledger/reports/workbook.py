"""The report as a workbook: one table a sheet, with unrounded numbers."""

from collections.abc import Sequence
from datetime import date, datetime, time
from io import BytesIO
from typing import Any

from condor_ledger.reports import chart, sections, tables, wording
from condor_ledger.reports.figures import Figures
from condor_ledger.reports.tables import Column, Kind, Table, Value

_NUMBER_FORMATS: dict[Kind, str] = {
    "text": "@",
    "count": "#,##0",
    "hours": "#,##0.00",
    "change": "+#,##0.00;-#,##0.00;0",
    "percent": "0.0%",
    "seconds": "#,##0",
    "quantity": "#,##0.00",
    "money": "#,##0.00",
    "day": "yyyy-mm-dd",
    "rate": "#,##0.00#######",
}
_CHARACTERS_PER_LINE = 100


def _headline_rows(figures: Figures) -> list[tuple[str, float | None, Kind, str]]:
    total, energy = figures.total, figures.energy
    pledges, year = figures.pledges, figures.pledges_year_to_date
    rows: list[tuple[str, float | None, Kind, str]] = [
        ("Jobs", total.jobs, "count", "jobs"),
        ("Time on cores", total.core_hours, "hours", "core-hours"),
        ("Work, weighted by benchmark", total.hepspec_hours or None, "hours", "HEPSPEC-hours"),
        ("Time with no benchmark score", total.unscaled_core_hours, "hours", "core-hours"),
        ("CPU time", total.cpu_hours, "hours", "CPU-hours"),
        ("Time on GPUs", total.gpu_hours or None, "hours", "GPU-hours"),
        ("CPU efficiency", total.cpu_efficiency, "percent", "of core-hours"),
        ("Delivered", pledges.total.fulfilment if pledges else None, "percent", "of the pledge"),
        ("Year to date", year.total.fulfilment if year else None, "percent", "of the pledge"),
        ("Estimated energy", energy.energy_kwh if energy else None, "hours", "kWh"),
        ("Estimated CO2", energy.co2_kg if energy else None, "hours", "kg"),
    ]
    return [row for row in rows if row[1] is not None]


class Book:
    def __init__(self, sink: BytesIO) -> None:
        from xlsxwriter import Workbook

        self.book = Workbook(sink, {"in_memory": True})
        self._formats: dict[str, Any] = {}

    def _put(
        self, sheet: Any, row: int, column: int, value: Value, kind: Kind, **look: Any
    ) -> None:
        look["num_format"] = _NUMBER_FORMATS[kind]
        if repr(look) not in self._formats:
            self._formats[repr(look)] = self.book.add_format(look)
        style = self._formats[repr(look)]
        if value is None:
            sheet.write_blank(row, column, None, style)
        elif isinstance(value, date):
            sheet.write_datetime(row, column, value, style)
        elif not isinstance(value, str):
            sheet.write_number(row, column, float(value), style)
        elif value.startswith("<r>") and value.endswith("</r>"):
            # XlsxWriter would take this for rich text of its own making, and not escape it.
            sheet.write_rich_string(row, column, value[:1], value[1:2], value[2:], style)
        else:
            sheet.write_string(row, column, value, style)

    def add_table(self, table: Table) -> Any:
        sheet = self.book.add_worksheet(table.title)
        heading = {"bold": True, "font_color": "white", "bg_color": chart.BLUE}
        for n, column in enumerate(table.columns):
            header = column.header + " (seconds)" * (column.kind == "seconds")
            align = "left" if column.kind == "text" else "right"
            self._put(sheet, 0, n, header, "text", align=align, **heading)
            for number, row in enumerate(table.rows, start=1):
                self._put(sheet, number, n, row[n], column.kind)
            if table.total:
                self._put(
                    sheet, len(table.rows) + 1, n, table.total[n], column.kind, bold=True, top=1
                )
            texts = [header, *(text for row in table.rows if isinstance(text := row[n], str))]
            sheet.set_column(n, n, min(max(13, *map(len, texts)) + 3, 60))
        sheet.freeze_panes(1, 1)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        return sheet

    def add_paragraphs(self, sheet: Any, row: int, paragraphs: Sequence[str], **look: Any) -> int:
        for text in paragraphs:
            sheet.merge_range(row, 0, row, 3, "", self.book.add_format())
            self._put(sheet, row, 0, text, "text", text_wrap=True, valign="top", **look)
            sheet.set_row(row, 15 * (len(text) // _CHARACTERS_PER_LINE + 1) + 6)
            row += 1
        return row

    def add_text_sheet(self, name: str, heading: str) -> Any:
        sheet = self.book.add_worksheet(name)
        sheet.hide_gridlines(2)
        sheet.fit_to_pages(1, 0)
        for column, width in enumerate((32, 18, 18, 34)):
            sheet.set_column(column, column, width)
        self._put(sheet, 0, 0, heading, "text", bold=True, font_size=16, font_color=chart.BLUE)
        return sheet

    def add_figure(
        self, sheet: Any, row: int, label: str, value: Value, kind: Kind, unit: str
    ) -> None:
        self._put(sheet, row, 0, label, "text")
        self._put(sheet, row, 1, value, kind, bold=True)
        self._put(sheet, row, 2, unit, "text", indent=1)

    def add_summary(self, figures: Figures) -> tuple[Any, int]:
        """Returns the sheet and its first free row."""
        sheet = self.add_text_sheet("Summary", f"Computing delivered, {figures.period_title}")
        lines = [figures.site, wording.coverage(figures), wording.dateline(figures)]
        row = self.add_paragraphs(sheet, 1, list(filter(None, lines)))
        notices = [f"{notice.label}. {notice.text}" for notice in wording.notices(figures)]
        row = self.add_paragraphs(sheet, row, notices, bold=True, font_color=chart.ORANGE)
        row = self.add_paragraphs(sheet, row, wording.summary(figures)) + 1
        for label, value, kind, unit in _headline_rows(figures):
            self.add_figure(sheet, row, label, value, kind, unit)
            row += 1
        return sheet, row + 1

    def trend_chart(self, trend: chart.Trend) -> Any:
        """Adds the sheet that the chart draws from."""
        columns = [Column("Month", "text", str)]
        columns += [Column(f"{s.name}, {trend.unit}", "hours", float) for s in trend.series]
        rows: list[list[Value]] = [
            [month, *(series.values[n] for series in trend.series)]
            for n, month in enumerate(trend.months)
        ]
        name = self.add_table(Table("Chart data", columns, rows, None)).name
        bars = self.book.add_chart({"type": "column", "subtype": "stacked"})
        for n, series in enumerate(trend.series, start=1):
            data = {"name": series.name, "categories": [name, 1, 0, len(rows), 0]}
            data["values"] = [name, 1, n, len(rows), n]
            if series.is_line:
                line = self.book.add_chart({"type": "line"})
                line.add_series(data | {"line": {"color": series.colour}})
                bars.combine(line)
            else:
                bars.add_series(data | {"fill": {"color": series.colour}, "gap": 50})
        bars.set_title({"name": trend.title, "name_font": {"size": 12}})
        grid = {"visible": True, "line": {"color": "#dddddd"}}
        bars.set_y_axis({"name": trend.unit, "num_format": "#,##0", "major_gridlines": grid})
        bars.set_legend({"position": "bottom"})
        bars.set_size({"width": 730, "height": 340})
        return bars


def _tables(figures: Figures) -> list[Table]:
    listed = [*sections.main_sections(figures), *sections.appendices(figures)]
    sheets = sorted((s for s in listed if s.sheet is not None), key=lambda s: s.sheet or 0)
    found = [*(section.table for section in sheets), tables.certainty(figures)]
    return list(filter(None, found))


def workbook_of(figures: Figures) -> bytes:
    sink = BytesIO()
    book = Book(sink)
    dated = figures.total.last_ended_at or datetime.combine(figures.counted_until, time())
    book.book.set_properties({"title": figures.period_title, "created": dated})
    summary, free_row = book.add_summary(figures)
    for table in _tables(figures):
        book.add_table(table)
    summary.insert_chart(free_row, 0, book.trend_chart(chart.trend_of(figures)))
    notes = book.add_text_sheet("Method", "Method and completeness")
    method = [f"{label}. {text}" for label, text in wording.method(figures)]
    method += [f"Energy. {wording.energy_basis(figures.energy)}"] if figures.energy else []
    book.add_paragraphs(
        notes, 2, [wording.glossary(figures), *method, *wording.completeness(figures)]
    )
    book.book.close()
    return sink.getvalue()
