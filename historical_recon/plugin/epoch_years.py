"""The parameters that give each input its year."""

from collections.abc import Sequence

from ..errors import InputError
from ..growth.years import Named, in_order, listed_years, tabled_years, year_in_name
from ..progress import SILENT
from .call import Call
from .feedback import Feedback
from .spreadsheet import Spreadsheet, heading_key

YEAR_HEADINGS, NAME_HEADINGS = ("year", "date", "epoch"), ("file", "filename", "path", "layer", "input", "name")


class EpochYears:
    def __init__(self, call: Call, inputs: Sequence[Named]) -> None:
        self._inputs, self._listed = inputs, call.text("YEARS").strip()
        self._table = Spreadsheet(call, "YEAR_TABLE") if call.given("YEAR_TABLE") else None
        if self._table and self._listed:
            raise InputError("Both YEARS and YEAR_TABLE are given: clear one of them.")

    def read(self, feedback: Feedback) -> tuple[list[int], list[int]]:
        """The years in order, and the number of each one's input. Every pairing is logged."""
        if self._listed:
            years, reasons = listed_years(self._listed, len(self._inputs)), ["as listed"] * len(self._inputs)
        elif self._table:
            years, reasons = self._from_table(self._table), [f"by '{self._table.source.name}'"] * len(self._inputs)
        else:
            inferred = [year_in_name(named, "YEARS") for named in self._inputs]
            years, reasons = (
                [year for year, _ in inferred],
                [f"inferred from the name '{name}'" for _, name in inferred],
            )
        for named, year, reason in zip(self._inputs, years, reasons, strict=True):
            feedback.info(f"The year of '{named.label}' is {year}, {reason}.")
        order = in_order(years, self._inputs)
        return sorted(years), order

    def _from_table(self, table: Spreadsheet) -> list[int]:
        cells = table.read(YEAR_HEADINGS, SILENT)
        year = next(filter(cells.has, YEAR_HEADINGS))
        others = [heading for heading in cells.header if heading_key(heading) not in (year, "fid", "")]
        name = next(filter(cells.has, (*NAME_HEADINGS, *others)), NAME_HEADINGS[0])
        return tabled_years(cells.column(name), cells.column(year), self._inputs, cells.name)
