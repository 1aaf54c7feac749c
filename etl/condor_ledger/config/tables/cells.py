"""Names, numbers and days as spreadsheets write them. What could be read two ways is refused."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime, timedelta
from decimal import Decimal
from enum import Enum, auto
from typing import Annotated, NamedTuple, Self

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
_LONGEST_FIGURE = 100
_DASH = "[-\u2010-\u2015\u2212]"
# An accounting format shows 0 as a dash, with or without the currency.
_DASH_FOR_ZERO = re.compile(rf"({_WORD}\.? ?)??{_DASH}( ?{_WORD}\.?)?")
# No name is spelled so.
_NOTHING = re.compile(rf"{_DASH}*|n/a|<na>|\\n", re.I)
# These can be names. R, databases and Python write the second set for an empty cell.
NULL_WORDS = {"na", "nan", "nat", "none", "null"}
PROGRAMS_NULL_WORDS = {"NA", "NaN", "None", "NULL"}
_ERROR = re.compile(
    r"#[\u00a1\u00bf]?(REF|BEZUG|RIF|VERW|DIV/0|VALUE|VALEUR|VALORE?|WERT|WAARDE|NAME|NAAM|NOME?"
    r"|NOMBRE|NUM|ZAHL|NULL?|SPILL|CALC|FIELD|ERROR)[!?]|#N/[ABD]|#NV|Err:\d{3}|#{3,}"
)
_ROUNDED = re.compile(r"\d([.,]\d+E\+?|E\+)\d+", re.I)
_NAME_AS_DAY = re.compile(r"\d\d?-(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)")


class Kind(Enum):
    """What a column holds. A field's annotation names it, or else it holds names."""

    NAME = auto()
    # Text in which no name stands alone, such as a unit, an address or a condition.
    WORD = auto()
    NUMBER = auto()
    DAY = auto()


class Context(NamedTuple):
    """What a cell's reading can depend on. The last three are what the table's other cells show."""

    # Whether 1.200 has a decimal point, unless another cell shows otherwise.
    presumes_point: bool
    currency: str | None
    decimal_mark: str | None
    day_order: str | None
    has_percent_signs: bool


class StoredNumber(str):
    """A workbook's number, with a decimal point. `shown` has the zeros that its format adds."""

    shown: str

    def __new__(cls, digits: str, shown: str) -> Self:
        number = super().__new__(cls, digits)
        number.shown = shown
        return number


class StoredDay(str):
    """A workbook's date."""


class StoredMonth(StoredDay):
    """The first of a month, in a format that shows no day."""


class Uncalculated(str):
    """A workbook's formula, of which it holds no result."""


def clean(cell: str) -> str:
    if type(cell) is not str:
        return cell
    visible = (
        cell if cell.isascii() else "".join(c for c in cell if unicodedata.category(c) != "Cf")
    )
    text = " ".join(unicodedata.normalize("NFC", visible).split())
    return re.sub(r'^="(.*)"$', r"\1", text).strip("'")


def is_error(cell: str) -> bool:
    return bool(_ERROR.fullmatch(cell))


def is_nothing(cell: str, kind: Kind) -> bool:
    return bool(_NOTHING.fullmatch(cell)) or (kind is not Kind.NAME and cell.lower() in NULL_WORDS)


def is_dash(cell: str) -> bool:
    return bool(re.fullmatch(_DASH, cell))


def mangling(cell: str, kind: Kind) -> str | None:
    """How a spreadsheet has spoilt this cell, and the way to mend it."""
    if kind in (Kind.NUMBER, Kind.DAY) and len(cell) > _LONGEST_FIGURE:
        return f"is longer than the limit of {_LONGEST_FIGURE} characters. Correct it."
    if is_error(cell):
        return f"{cell!r} is a spreadsheet's error. Correct the cell."
    if cell.startswith("=") or isinstance(cell, Uncalculated):
        return (
            f"{cell!r} is a formula without its result. "
            "Recalculate and save the file in a spreadsheet program, or type the value."
        )
    if "\ufffd" in cell:
        return f"{cell!r} has lost a letter. Type it again, and save the table in UTF-8."
    as_text = "Format the column as text, and type it again."
    if kind is Kind.NAME and _ROUNDED.fullmatch(cell):
        return f"{cell!r} was rounded like a number, and has lost its digits. {as_text}"
    if kind is Kind.NAME and (isinstance(cell, StoredDay) or _NAME_AS_DAY.fullmatch(cell)):
        return f"{cell!r} was turned into a date. {as_text}"
    return None


def _undashed(cell: str) -> str:
    return re.sub(_DASH, "0", cell, count=1) if _DASH_FOR_ZERO.fullmatch(cell) else cell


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
    found = _WITH_CURRENCY.fullmatch(_undashed(cell))
    return (found["before"] or found["after"] or "") if found else ""


def currencies_in(cell: str) -> list[str]:
    """The codes that the cell's sign or word can stand for."""
    word = _word_in(cell).lower().rstrip(".")
    return _CURRENCY_SIGNS.get(word, word if re.fullmatch("[a-z]{3}", word) else "").upper().split()


def bare_number(cell: str) -> str:
    """Without its currency, and without spaces between its thousands."""
    found = _WITH_CURRENCY.fullmatch(cell := _undashed(cell))
    digits = found["sign"] + found["number"] if found else cell
    return re.sub(r"(?<=\d)[ '\u2019](?=\d{3}\b)", "", digits).removesuffix(",-").removesuffix(".-")


def decimal(cell: str, table: Context) -> Decimal:
    digits = bare_number(cell)
    mark = "." if isinstance(cell, StoredNumber) else decimal_mark(digits) or table.decimal_mark
    if mark is None and table.presumes_point and "," not in digits:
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


def context_of(info: ValidationInfo) -> Context:
    assert isinstance(info.context, Context)
    return info.context


def _number(cell: str, info: ValidationInfo) -> float:
    if _word_in(cell):
        raise ValueError(f"{cell!r} is not a number. Write it like 12.5.")
    return float(decimal(cell, context_of(info)))


def _amount(cell: str, info: ValidationInfo) -> Decimal:
    """A word that is not the configured currency may be a unit, such as k or cents."""
    written, ours = _word_in(cell), context_of(info).currency or ""
    if written.lower().rstrip(".") in ("", ours.lower()):
        return decimal(cell, context_of(info))
    if not (codes := currencies_in(cell)):
        raise ValueError(f"{cell!r} is not a plain number. Write it like 12.5.")
    if not (ours.upper() in codes if ours else written in _CURRENCY_SIGNS):
        configured = f"billing.currency is {ours}" if ours else "billing.currency is not set"
        raise ValueError(f"{cell!r} is in {written}, and {configured}. Write the plain number.")
    return decimal(cell, context_of(info))


def _above_zero(value: float) -> float:
    if not value:
        raise ValueError("is 0, but must be above zero. Correct or delete the row.")
    return value


def _readings(text: str, order: str | None = None) -> set[date]:
    """`order` is that of the configuration, or else what the table's other days show."""
    if re.fullmatch(r"[3-6]\d{4}", text):
        return {_SPREADSHEET_EPOCH + timedelta(days=int(text))}
    words = " ".join(re.split(r"[\s,./-]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))).strip()
    formats = [*_DATE_FORMATS, *["%d %m %Y", "%d %m %y"] * (order != "month-first" or "." in text)]
    # Dots always put the day first.
    if "." not in text and order != "day-first":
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
    possible = [order for order in ("day-first", "month-first") if _readings(text, order)]
    return possible[0] if len(possible) == 1 else None


def _day(cell: str, info: ValidationInfo) -> date:
    if isinstance(cell, StoredMonth) and info.field_name == "valid_to":
        raise ValueError(f"shows a month, and holds its first day, {cell}. Type the last day.")
    readings = _readings(_MIDNIGHT.sub("", cell), context_of(info).day_order)
    if len(readings) > 1:
        raise ValueError(
            f"{cell!r} is ambiguous. Write {' or '.join(map(str, sorted(readings)))}, or set "
            'date_order to "month-first" or "day-first" in the configuration.'
        )
    if not readings and (other := day_order(cell)):
        raise ValueError(
            f"{cell!r} is written {other}, against date_order. Write it like 2026-03-31."
        )
    if not readings:
        raise ValueError(f"{cell!r} is not a day of the calendar. Write it like 2026-03-31.")
    if (day := readings.pop()).year < 2000 and not re.search(r"\d{4}", cell):
        raise ValueError(f"{cell!r} can be in {day.year} or {day.year + 100}. Write the full year.")
    return day


def _month(cell: str, info: ValidationInfo) -> date:
    """Its first day, unless one is given. A spreadsheet may show a month as Mar-26."""
    if re.fullmatch(r"\d{4}[.,]1", cell):
        raise ValueError(f"{cell!r} can be January or October. Write it like 2026-10.")
    words = " ".join(re.split(r"[\s,./-]+", cell))
    for layout in ("%Y %m", "%m %Y", "%b %Y", "%B %Y", "%Y %b", "%b %y", "%B %y", "%Y%m"):
        with suppress(ValueError):
            if layout != "%Y%m" or len(words) == 6:
                return datetime.strptime(words, layout).date()
    if not _readings(_MIDNIGHT.sub("", cell)):
        raise ValueError(f"{cell!r} is not a month. Write it like 2026-03.")
    return _day(cell, info)


def unsigned(cell: str) -> str:
    """Without the minus, or the brackets with which accountants write one."""
    if cell.endswith(")") and cell.count("(") == 1:
        return " ".join(re.sub("[()]", " ", cell).split())
    bare = re.sub(rf"^([^\d]*?) ?{_DASH} ?(?=[^\d]*\d)|(?<=\d) ?{_DASH}$", r"\1", cell, count=1)
    return cell if bare == cell else bare


def _signed_amount(cell: str, info: ValidationInfo) -> Decimal:
    size = unsigned(cell)
    return _amount(size, info) * (1 if size == cell else -1)


def _percent(cell: str, info: ValidationInfo) -> Decimal:
    if cell.endswith("%"):
        return _factor(cell.removesuffix("%").rstrip(), info)
    if 0 < (value := _factor(cell, info)) <= 1 and context_of(info).has_percent_signs:
        raise ValueError(f"{cell!r} can be {value}% or {value:.0%}. Write it with its % too.")
    return value


def _factor(cell: str, info: ValidationInfo) -> Decimal:
    if cell.endswith("%"):
        return _percent(cell, info) / 100
    if _word_in(cell) not in ("", "x", "\u00d7"):
        raise ValueError(f"{cell!r} is not a number. Write it like 12.5.")
    return decimal(cell, context_of(info))


Number = Annotated[float, BeforeValidator(_number), Kind.NUMBER]
Positive = Annotated[Number, AfterValidator(_above_zero)]
Amount = Annotated[Decimal, BeforeValidator(_amount), Kind.NUMBER]
Day = Annotated[date, BeforeValidator(_day), Kind.DAY]
Month = Annotated[date, BeforeValidator(_month), Kind.DAY]
SignedAmount = Annotated[Decimal, BeforeValidator(_signed_amount), Kind.NUMBER]
Percent = Annotated[Decimal, BeforeValidator(_percent), Kind.NUMBER]
Factor = Annotated[Decimal, BeforeValidator(_factor), Kind.NUMBER]
Word = Annotated[str, Kind.WORD]
