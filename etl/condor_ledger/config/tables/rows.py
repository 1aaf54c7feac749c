"""What the row models of all tables share."""

from datetime import date
from typing import ClassVar, Self

from pydantic import BaseModel, model_validator

from condor_ledger.config.tables.cells import Day


class Row(BaseModel):
    """Its fields are the table's columns. One without a default must be filled in."""

    # How messages name the table.
    table_name: ClassVar[str]
    # Other headers that mean one of its columns.
    other_headers: ClassVar[dict[str, str]] = {}
    # Columns of which each row needs at least one, and those whose spaces and quotes matter.
    needs_one_of: ClassVar[tuple[str, ...]] = ()
    verbatim_columns: ClassVar[tuple[str, ...]] = ()
    overlap_advice: ClassVar[str] = ""
    line: int

    @model_validator(mode="after")
    def _has_what_it_needs(self) -> Self:
        if self.needs_one_of and all(getattr(self, name) is None for name in self.needs_one_of):
            raise ValueError(
                f"{' and '.join(self.needs_one_of)} are empty. Fill one in or delete the row"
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
