"""Whether pledges, awards and allocations are on course, by the rules and in the figures of the reports."""

from collections import defaultdict
from datetime import date

from condor_ledger.billing.figures import Balance
from condor_ledger.billing.wording import in_unit
from condor_ledger.periods import day_title, first_day, year_start
from condor_ledger.reports.awards import spellings_of
from condor_ledger.reports.gather import year_start_month
from condor_ledger.reports.numerals import share
from condor_ledger.sqlmodels.session import Row
from condor_ledger.web.choice import Choice
from condor_ledger.web.links import link
from condor_ledger.web.names import visible_pledges
from condor_ledger.web.page import Tile
from condor_ledger.web.reading import Reading
from condor_ledger.web.tables import Cell, Table

_LOW_SHARE = 0.2


def _year_since(reading: Reading, funder: str | None) -> date:
    books = reading.books
    return first_day(year_start(books.window.last_month, year_start_month(books.config, funder)))


def _course(reading: Reading, reached: float) -> str:
    is_near = reached >= reading.books.config.alerts.pledge_share
    return "on course" if reached >= 1 - 1e-9 else "slightly short" if is_near else "behind"


def _funder_of(reading: Reading, pledge: str) -> str | None:
    """A funder sees its pledges over its own year."""
    books = reading.books
    for name in sorted(reading.viewer.funders):
        funder = books.config.funders[name]
        if pledge.lower() in map(str.lower, [*funder.vos, *spellings_of(funder, books.projects)]):
            return name
    return None


def pledges(reading: Reading, only: str | None = None) -> Table:
    books, rows = reading.books, list[Row]()
    last = books.window.counted_until
    for name in {each.lower(): each for each in visible_pledges(reading, only)}.values():
        since, sums = (
            _year_since(reading, _funder_of(reading, name)),
            defaultdict[str, float](float),
        )
        for day in (
            row for row in books.pledge_days(since, last) if row["vo"].lower() == name.lower()
        ):
            for column in (
                "delivered_hepspec_hours",
                "pledged_hepspec_hours",
                "unscaled_core_hours",
            ):
                sums[column] += float(day[column] or 0)
        if sums:
            reached = sums["delivered_hepspec_hours"] / sums["pledged_hepspec_hours"]
            row = {"pledge": name, "state": _course(reading, reached), "fulfilment": reached}
            rows.append(row | sums | {"since": since})
    rows.sort(key=lambda row: -row["pledged_hepspec_hours"])
    # An imported month counts toward a pledge, and has no jobs to list.
    linked = {} if books.window.imported_months else {"delivered_hepspec_hours": dict[str, str]()}
    note = "The pledge year so far. Only work on site counts."
    whole = Choice.model_validate({"from": min(books.first_day, last), "to": last})
    return Table(
        reading,
        "pledge_progress",
        "Pledges",
        whole,
        note,
        linked=linked,
        given=rows,
        is_stacked=True,
    )


def awards(reading: Reading, choice: Choice) -> Table:
    books, rows = reading.books, []
    for name, funder in books.config.funders.items():
        if funder.hosts and reading.viewer.may_have_report(name):
            award = books.award(name, since := _year_since(reading, name))
            total, reached = award.total, share(award.total.share, award.target_share)
            rows.append(
                {
                    "award": funder.title or name,
                    "state": "no target" if reached is None else _course(reading, reached),
                    "fulfilment": reached,
                    "capacity_share": total.share_of_capacity,
                    "target_share": award.target_share,
                    "use_share": share(total.funded_hours, total.used_hours),
                    "since": since,
                }
            )
    note = (
        "The funder's work as a share of the awarded hosts' capacity, and of all that ran on them."
    )
    return Table(reading, "award_progress", "Awards", choice, note, given=rows, is_stacked=True)


def _outlook(row: Row) -> tuple[str, str]:
    runs_out = row["runs_out_on"] and day_title(row["runs_out_on"])
    if not row["has_begun"]:
        return "not begun", f"Starts on {day_title(row['valid_from'])}"
    if row["has_ended"]:
        is_over = row["remaining"] < 0 or row["used_after_end"] > 0
        return "overdrawn" if is_over else "ended", f"Ended on {day_title(row['valid_to'])}"
    if row["remaining"] <= 0:
        return "overdrawn" if row["remaining"] else "spent", f"Ran out on {runs_out}"
    is_low = row["remaining"] < _LOW_SHARE * float(row["granted"]) or (runs_out and row["valid_to"])
    lasts = f"Lasts to its end, {day_title(row['valid_to'])}" if row["valid_to"] else "Lasts"
    return "low" if is_low else "on course", f"Runs out on {runs_out}" if runs_out else lasts


def allocations(reading: Reading, choice: Choice) -> Table:
    """Its figures lead to no list, since a job can draw on several allocations, or on none."""
    books, rows = reading.books, []
    for row in sorted(
        books.allocations, key=lambda row: (row["has_ended"], -row["used"] / row["granted"])
    ):
        is_chosen = (choice.project or row["project"]).lower() == row["project"].lower()
        if is_chosen and reading.viewer.sees_all_of(project=row["project"]):
            balance, (state, outlook) = Balance.model_validate(row), _outlook(row)
            rows.append(
                {
                    "project": row["project"],
                    "state": state,
                    "name": row["name"],
                    "hosts": row["host"],
                }
                | {"used_share": float(row["used"] / row["granted"])}
                | {
                    name: Cell(
                        in_unit(row[name], balance, books.config.billing.currency or ""),
                        kind="number",
                    )
                    if row[name] or name != "running"
                    else None
                    for name in ("used", "granted", "remaining", "running")
                }
                | {"outlook": Cell(outlook, kind="wrapping")}
            )
    return Table(reading, "allocation_progress", "Allocations", choice, given=rows, is_stacked=True)


def course_tiles(tables: list[Table]) -> list[Tile]:
    """One for each table that has rows: how many of them are not on course."""
    tiles = []
    for table in (each for each in tables if each.rows):
        off = sum(row["state"] in ("behind", "low", "overdrawn", "spent") for row in table.rows)
        value = f"{off} of {len(table.rows)} at risk" if off else "On course"
        tiles.append(Tile(table.title, value, f"{link('overview')}#{table.model}", bool(off)))
    return tiles
