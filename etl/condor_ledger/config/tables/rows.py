"""What the row models of all tables share."""

from collections.abc import Collection, Iterable, Iterator
from datetime import date
from functools import cache
from typing import Any, ClassVar, NamedTuple, NoReturn, Self, get_args

from pydantic import BaseModel, Field, model_validator

from condor_ledger.config.tables.cells import Day, Kind
from condor_ledger.errors import UsageError

# The names of each table's sheet in a workbook. All but the host table have only their key.
SHEET_NAMES = {
    "hosts": ("hosts", "benchmarks", "benchmarks.table", "table"),
    **{
        key: (key,) for key in ("pledges", "projects", "members", "rates", "allocations", "funding")
    },
    "manual_charges": ("manual_charges", "manual charges", "manual"),
}
ANY_HEADER = ".*"


class Draft(NamedTuple):
    """A row before it is checked."""

    line: int
    # The first that is filled, in whichever column.
    first_cell: str
    # Those that are filled in the table's own columns.
    cells: dict[str, str]


def _kinds_in(annotations: Iterable[Any]) -> Iterator[Kind]:
    for each in annotations:
        yield from [each] if isinstance(each, Kind) else _kinds_in(get_args(each))


class Row(BaseModel, defer_build=True):
    """Its fields are the table's columns. One without a default must be filled in."""

    # How messages name the table, and its entry in SHEET_NAMES.
    table_name: ClassVar[str]
    sheet: ClassVar[str]
    # Other headers that mean one of its columns.
    other_headers: ClassVar[dict[str, str]] = {}
    # Unknown columns that match this may be meant to change a bill.
    refused_headers: ClassVar[str | None] = None
    # Columns of which each row needs at least one, and those whose spaces and quotes matter.
    needs_one_of: ClassVar[tuple[str, ...]] = ()
    named_by_one_of: ClassVar[tuple[str, ...]] = ()
    verbatim_columns: ClassVar[tuple[str, ...]] = ()
    columns_where_zero_is_free: ClassVar[tuple[str, ...]] = ()
    overlap_advice: ClassVar[str] = ""
    # Whether its numbers are likelier to have thousands than three decimals.
    has_thousands: ClassVar[bool] = False
    line: int
    # The file, with the word for its lines.
    origin: str = Field(exclude=True)

    @classmethod
    @cache
    def columns(cls) -> dict[str, Kind]:
        """In the order in which messages list them."""
        names = sorted(cls.model_fields, key=DatedRow.model_fields.__contains__)
        fields = ((name, cls.model_fields[name]) for name in names if name not in Row.model_fields)
        return {
            name: next(_kinds_in([*field.metadata, field.annotation]), Kind.NAME)
            for name, field in fields
        }

    @classmethod
    @cache
    def required_columns(cls) -> list[str]:
        return [name for name in cls.columns() if cls.model_fields[name].is_required()]

    @classmethod
    def needed_columns(cls) -> list[tuple[str, ...]]:
        """A row needs one of each of these."""
        choices = filter(None, [cls.named_by_one_of, cls.needs_one_of])
        return [*((name,) for name in cls.required_columns()), *choices]

    @classmethod
    def is_filled(cls, names: Collection[str]) -> bool:
        """Whether these columns are enough for a row."""
        return all(any(name in names for name in choice) for choice in cls.needed_columns())

    def refuse(self, cause: str) -> NoReturn:
        raise UsageError(f"{self.origin} {self.line}: {cause}")

    @model_validator(mode="after")
    def _has_what_it_needs(self) -> Self:
        for choice in self.needed_columns():
            if all(getattr(self, name) is None for name in choice):
                raise ValueError(
                    f"{', '.join(choice[:-1])} and {choice[-1]} are empty. Fill one in or delete the row"
                )
        return self

    @property
    def key(self) -> str | None:
        """What no two rows may share at one time."""
        return None

    @property
    def validity(self) -> tuple[date, date]:
        return date.min, date.max


class DatedRow(Row):
    valid_from: Day = date.min
    valid_to: Day = date.max

    @property
    def validity(self) -> tuple[date, date]:
        return self.valid_from, self.valid_to

    @model_validator(mode="after")
    def _begins_before_it_ends(self) -> Self:
        if self.valid_to < self.valid_from:
            raise ValueError(
                f"valid_to {self.valid_to} is before valid_from {self.valid_from}. "
                "Correct one of them."
            )
        return self
