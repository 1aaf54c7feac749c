"""Numbers and days as spreadsheets write them. What could be read two ways is refused."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, ValidationInfo

_MIDNIGHT = re.compile(r"[ T]+(00?:00(:00(\.0+)?)?|12:00(:00)? ?AM)(Z|\+00:?00| UTC)?$", re.I)
_DATE_FORMATS = ("%Y %m %d", "%Y%m%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_SPREADSHEET_EPOCH = date(1899, 12, 30)


def decimal_mark(cell: str) -> str | None:
    """The decimal mark, where the number itself leaves no doubt."""
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", cell) or not re.fullmatch(r"[\d.,eE+-]+", cell):
        return None
    marks = re.findall("[.,]", cell)
    if len(marks) > 1 and len(set(marks)) == 1:
        return "." if marks[0] == "," else ","
    return str(marks[-1]) if marks else None


def _number(cell: str, info: ValidationInfo) -> float:
    """The context gives the delimiter, and the decimal mark that the table's other numbers show."""
    table = info.context or {}
    digits = re.sub(r"(?<=\d)[ '\u2019](?=\d{3}\b)", "", cell)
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
    if (value := float(re.sub(group, "", digits).replace(",", "."))) < 0:
        raise ValueError(f"is {cell}, but must be above zero. Correct or delete the row.")
    return value


def _above_zero(value: float) -> float:
    if not value:
        raise ValueError("is 0, but must be above zero. Correct or delete the row.")
    return value


def _readings(text: str) -> set[date]:
    if re.fullmatch(r"[3-6]\d{4}", text):
        return {_SPREADSHEET_EPOCH + timedelta(days=int(text))}
    words = " ".join(re.split(r"[\s,./-]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))).strip()
    formats = [*_DATE_FORMATS, "%d %m %Y", "%d %m %y"]
    # Dots always put the day first.
    if "." not in text:
        formats += ["%m %d %Y", "%m %d %y"]
    if re.fullmatch(r"\d\d-\d\d-\d\d", text):
        formats.append("%y %m %d")
    readings = set()
    for layout in formats:
        with suppress(ValueError):
            if layout != "%Y%m%d" or len(words) == 8:
                readings.add(datetime.strptime(words, layout).date())
    return readings


def _day(cell: str) -> date:
    readings = _readings(_MIDNIGHT.sub("", cell))
    if len(readings) > 1:
        raise ValueError(f"{cell!r} is ambiguous. Write {' or '.join(map(str, sorted(readings)))}.")
    if not readings:
        raise ValueError(f"{cell!r} is not a day of the calendar. Write it like 2026-03-31.")
    return readings.pop()


Number = Annotated[float, BeforeValidator(_number)]
Positive = Annotated[Number, AfterValidator(_above_zero)]
Day = Annotated[date, BeforeValidator(_day)]
