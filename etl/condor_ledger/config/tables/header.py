"""Which column each cell of a header stands for."""

import re

from condor_ledger.config.tables.cells import clean, currencies_in
from condor_ledger.config.tables.delimited import Record
from condor_ledger.config.tables.rows import Row
from condor_ledger.text import suggestion

_LONGEST_HEADER = 200
NOTE_WORDS = r"(note|comment|remark|description|explanation|reason|justification|memo)s?"
PERIODS = r"(.*_)?(year|fy|quarter|period)"
_NAME = r"(full_|first_|last_|real_|display_|sur)?name"
# Columns that describe a row, and cannot be meant to change what it does.
_NOTE = re.compile(
    rf"{NOTE_WORDS}([_\W\d].*)?|.*_{NOTE_WORDS}|kommentar|bemerkung(en)?|notiz|commentaires?"
    rf"|{_NAME}|label|title|e?_?mail(_address)?|contact|phone"
    r"|pi|department|source|ref(erence)?|ticket|url|link|id|no\.?|nr\.?|row|index|unnamed:_\d+|#"
    r"|(approved|added|changed|updated|modified|entered|requested)_by|(last_)?(updated|modified)"
)
# Remarks that may be meant to narrow a row, unless the table has the column that does.
_STAND_INS = {"user": _NAME, "project": r"department|pi"}
_MONEY_WITH_UNIT = re.compile(r"(rate|price|amount) ?[(\[](.*?)( ?(/|per) ?h(our|r)?)?[)\]]", re.I)
# Other names for a column, which must not be passed over in any table.
_SYNONYMS = {
    "cores": r"(.*_|n|num|v|total)?(cpus|threads|slots|cores|procs?|processors)"
    r"|(v_?|n|num_?)?(cpu|core|thread)(_count)?|(.*[_-])?(kerne|c(oe|œ)urs|n[uú]cleos)",
    "valid_from": r"(period_|pledge_)?(start(s|ing)?|begins?|since|from|effective|as_of)"
    r"(_?(date|day|from|on))?|date_(from|start)|(first|start)_day",
    "valid_to": r"(period_|pledge_)?(ends?|until|to|through|expires|expiry|expiration)(_?(date|day|on))?"
    r"|(valid|effective)_?(until|to|through|till)|date_(to|end)|last_day",
    "type": r"benchmark",
    "score": r".*(hs_?06|hs_?23|hep_?spec|hep_?score|si2k|factor|scaling).*",
    "condition": r"when|if|where|filter|rule",
    "host": r"(machine|node|hostname)s?",
    "project": r"lab|grant",
    "gpu_model": r"gpu(_?(type|name))?|model|card",
    "free_per_month": r"free(_.*)?|allowance",
}


def _plain(cell: str) -> str:
    written = clean(cell[:_LONGEST_HEADER])
    if money := _MONEY_WITH_UNIT.fullmatch(written):
        written = money[1]
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", written)
    return re.sub(r"[\s_-]+", "_", spaced.lower().strip("#*: ") or spaced)


def column_names(model: type[Row], cells: list[str]) -> list[str]:
    """A known column gets its field's name."""
    known = {name.replace("_", ""): name for name in model.columns()}
    others = {other.replace("_", ""): name for other, name in model.other_headers.items()}
    names = [known.get(name.replace("_", ""), name) for name in map(_plain, cells)]
    taken = set(names)
    return [
        name if (meant := others.get(name.replace("_", ""), name)) in taken else meant
        for name in names
    ]


def header_fit(model: type[Row], cells: list[str]) -> int:
    """The number of the table's columns that they name, if those are enough."""
    names = column_names(model, cells)
    return len(model.columns().keys() & names) * model.is_filled(names)


def _is_harmless(name: str, values: set[str], position: int, currency: str | None) -> bool:
    """Whether an unknown column's own cells show that nothing is lost with it."""
    if name == "currency":
        return {value.upper() for value in values} <= {(currency or "").upper()} or (
            not currency and len(values) == 1
        )
    if name in ("unit", "units"):
        return all(re.fullmatch(r"(?i)(hs|hep-?spec|hep-?score) ?(06|23)?", v) for v in values)
    is_row_number = not name and position == 0 and all(map(str.isdigit, values))
    return is_row_number or not values


def header_fault(
    model: type[Row], header: Record, rows: list[Record], currency: str | None
) -> str | None:
    """Why the table cannot be read under this header. `rows` are those that hold data."""
    names, known = column_names(model, header.cells), model.columns()
    missing = [name for name in known if name not in names]
    values: list[set[str]] = [set() for _ in names]
    for row in rows:
        for found, cell in zip(values, row.cells, strict=False):
            found.update(filter(None, [cell.strip()]))
    for position, name in enumerate(names):
        if name in known and names.count(name) > 1:
            return f"the column {name} stands twice. Keep one."
        written = clean(header.cells[position][:_LONGEST_HEADER])
        if name in known:
            money = _MONEY_WITH_UNIT.fullmatch(written)
            if (
                money
                and money[2]
                and (currency or "").upper() not in currencies_in(f"1 {money[2]}")
            ):
                return (
                    f"the column {written!r} is in {money[2]}, and billing.currency is "
                    f"{currency or 'not set'}. Give it in that currency, and call it {name}."
                )
            continue
        others = _STAND_INS if (is_note := _NOTE.fullmatch(name)) else _SYNONYMS
        meant = next((m for m in missing if re.fullmatch(others.get(m, m), name)), name)
        if is_note and (meant == name or not values[position]):
            continue
        is_part = any(name in other.split("_") or other in name.split("_") for other in missing)
        hint = suggestion(meant, missing)
        is_similar = is_part or hint.startswith("Did")
        is_beside_dates = re.fullmatch(PERIODS, name) and {"valid_from", "valid_to"} <= {*names}
        is_refused = model.refused_headers and re.fullmatch(model.refused_headers, name)
        if is_similar or (
            is_refused
            and not is_beside_dates
            and not _is_harmless(name, values[position], position, currency)
        ):
            subject = (
                f"unknown column {written!r}" if name else f"column {position + 1} has no name"
            )
            hint = hint if hint.startswith("Did") else f"The columns are {', '.join(known)}."
            return f"{subject}. {hint} If it is only a remark, begin its name with the word note."
    return None
