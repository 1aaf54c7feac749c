"""Numbers and days as spreadsheets write them. What could be read two ways is refused."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, ValidationInfo

_MIDNIGHT = re.compile(r"[ T]+(00?:00(:00(\.0+)?)?|12:00(:00)? ?AM)(Z|\+00:?00| UTC)?$", re.I)
_DATE_FORMATS = ("%Y %m %d", "%Y%m%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_WORD = r"[^\d\s.,+-]+"
_WITH_CURRENCY = re.compile(
    rf"(?P<sign>-?)(?P<before>{_WORD}(\.(?= ))?)? ?(?P<number>[-+.,]?\d.*?) ?(?P<after>{_WORD}\.?)?"
)
_CURRENCY_SIGNS = {
    "\u20ac": "EUR",
    "\u00a3": "GBP",
    "$": "USD CAD AUD NZD SGD HKD TWD MXN CLP ARS",
    "us$": "USD",
    "r$": "BRL",
    "\u00a5": "JPY CNY",
    "\u20b9": "INR",
    "\u20a9": "KRW",
    "kr": "SEK NOK DKK ISK",
    "fr": "CHF",
    "z\u0142": "PLN",
    "k\u010d": "CZK",
}


def decimal_mark(cell: str) -> str | None:
    """The decimal mark, where the number itself leaves no doubt."""
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell) or not re.fullmatch(r"[\d.,eE+-]+", cell):
        return None
    marks = re.findall("[.,]", cell)
    if len(marks) > 1 and len(set(marks)) == 1:
        return "." if marks[0] == "," else ","
    return str(marks[-1]) if marks else None


def _word_in(cell: str) -> str:
    """The sign, code or word before or after a number."""
    found = _WITH_CURRENCY.fullmatch(cell)
    return (found["before"] or found["after"] or "") if found else ""


def currencies_in(cell: str) -> list[str]:
    """The codes that the cell's sign or word can stand for."""
    word = _word_in(cell).lower().rstrip(".")
    return _CURRENCY_SIGNS.get(word, word if re.fullmatch("[a-z]{3}", word) else "").upper().split()


def bare_number(cell: str) -> str:
    """Without its currency, and without spaces between its thousands."""
    found = _WITH_CURRENCY.fullmatch(cell)
    digits = found["sign"] + found["number"] if found else cell
    return re.sub(r"(?<=\d)[ '\u2019](?=\d{3}\b)", "", digits).removesuffix(",-").removesuffix(".-")


def _decimal(cell: str, info: ValidationInfo) -> Decimal:
    """The context gives the delimiter, and the decimal mark that the table's other numbers show."""
    table, digits = info.context or {}, bare_number(cell)
    mark = decimal_mark(digits) or table["decimal_mark"]
    if mark is None and table["delimiter"] == "," and "," not in digits:
        mark = "."
    if mark is None and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", digits):
        raise ValueError(
            f"{cell!r} can be read two ways. Write {re.sub('[.,]', '', digits)} "
            f"or {digits.replace(',', '.')}0."
        )
    point = re.escape(mark or ".")
    group = "[.]" if mark == "," else ","
    if not re.fullmatch(
        rf"[+-]?(\d*|\d{{1,3}}({group}\d{{3}})+)({point}\d*)?(?<=[\d.,])([eE][+-]?\d\d?)?",
        digits,
    ) or not re.search(r"\d", digits):
        raise ValueError(f"{cell!r} is not a number. Write it like 12.5.")
    if (value := Decimal(re.sub(group, "", digits).replace(",", "."))) < 0:
        raise ValueError(f"is {cell}, but must be above zero. Correct or delete the row.")
    return value


def _number(cell: str, info: ValidationInfo) -> float:
    if _word_in(cell):
        raise ValueError(f"{cell!r} is not a number. Write it like 12.5.")
    return float(_decimal(cell, info))


def _amount(cell: str, info: ValidationInfo) -> Decimal:
    """A word that is not the configured currency may be a unit, such as k or cents."""
    written, ours = _word_in(cell), (info.context or {}).get("currency") or ""
    if written.lower().rstrip(".") in ("", ours.lower()):
        return _decimal(cell, info)
    if not (codes := currencies_in(cell)):
        raise ValueError(f"{cell!r} is not a plain number. Write it like 12.5.")
    if not (ours.upper() in codes if ours else written in _CURRENCY_SIGNS):
        configured = f"billing.currency is {ours}" if ours else "billing.currency is not set"
        raise ValueError(f"{cell!r} is in {written}, and {configured}. Write the plain number.")
    return _decimal(cell, info)


def _above_zero(value: float) -> float:
    if not value:
        raise ValueError("is 0, but must be above zero. Correct or delete the row.")
    return value


def _readings(text: str, order: str | None = None) -> set[date]:
    """`order` is "dm" or "md" where the table's other days settle it."""
    if re.fullmatch(r"[3-6]\d{4}", text):
        return {_SPREADSHEET_EPOCH + timedelta(days=int(text))}
    words = " ".join(re.split(r"[\s,./-]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))).strip()
    formats = [*_DATE_FORMATS, *["%d %m %Y", "%d %m %y"] * (order != "md" or "." in text)]
    # Dots always put the day first.
    if "." not in text and order != "dm":
        formats += ["%m %d %Y", "%m %d %y"]
    if re.fullmatch(r"\d\d-\d\d-\d\d", text):
        formats.append("%y %m %d")
    readings = set()
    for layout in formats:
        with suppress(ValueError):
            if layout != "%Y%m%d" or len(words) == 8:
                readings.add(datetime.strptime(words, layout).date())
    return readings


def day_order(cell: str) -> str | None:
    """Which of day and month comes first, where this cell leaves no doubt."""
    if not re.fullmatch(r"\d\d?[/-]\d\d?[/-](\d\d){1,2}", text := _MIDNIGHT.sub("", cell)):
        return None
    possible = [order for order in ("dm", "md") if _readings(text, order)]
    return possible[0] if len(possible) == 1 else None


def _day(cell: str, info: ValidationInfo) -> date:
    readings = _readings(_MIDNIGHT.sub("", cell), (info.context or {}).get("day_order"))
    if len(readings) > 1:
        raise ValueError(f"{cell!r} is ambiguous. Write {' or '.join(map(str, sorted(readings)))}.")
    if not readings:
        raise ValueError(f"{cell!r} is not a day of the calendar. Write it like 2026-03-31.")
    return readings.pop()


Number = Annotated[float, BeforeValidator(_number)]
Positive = Annotated[Number, AfterValidator(_above_zero)]
Amount = Annotated[Decimal, BeforeValidator(_amount)]
Day = Annotated[date, BeforeValidator(_day)]
