"""Tables to and from spreadsheets, which save any separator, titles, blank rows and totals."""

import csv
import io
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime
from difflib import get_close_matches
from pathlib import Path

from edge.common.errors import InputError
from edge.common.sheet_files import Grid, read_grids
from edge.common.units import MASS, POUND_KG

DATE_FORMATS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d.%m.%y", "%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y"),
    *("%d-%m-%Y", "%m-%d-%Y", "%d-%b-%y", "%d-%b-%Y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
)
NO = ("no", "n", "false", "0", "-")
YES = ("yes", "y", "true", "1", "x")
_NUMBER = r"\+?\d*[.,]?\d+([eE][+-]?\d\d?)?"
_AMOUNT = r"\d[\d.,'’\s]*(g|kg|lbs?|oz|t)?"
_NOT_FRUIT_WORD = (
    "notes?|comments?|remarks?|estimated|gross|tare|price|cost|paid|value|rate|brix|temp(erature)?|depth"
)
"""A heading with one of these words is not of picked or counted fruit."""
_BOOKKEEPING_WORD = (
    "id|no|nr|number|code|tag|ribbon|index|line|sample|rows?|along|position|plant|bush|vine|hedge|block|field|card|"
    "lat|latitude|lon|longitude|gps|altitude|height|width|spacing|length|pitch|scale|views|survey|age|ph|"
    r"date|time|hours?|minutes|day|week|month|year|pickers?|crew|ticket|lot|invoice|truck|m|cm|ft|in|deg|of|\d+"
)
"""Nor is a heading made only of these."""
_GROUPED = r"[1-9]\d{0,2}(%s\d{3})+"


@dataclass(frozen=True)
class Column:
    """What is needed to read the numbers in one column."""

    unit: str
    """The unit that its heading names, as in "weight (lb)"."""
    usual_decimal_mark: str
    """A comma in a file with semicolons, else a point."""
    shown_decimal_mark: str | None
    """The mark that a cell such as 12.5 proves."""


@dataclass(frozen=True)
class Row:
    """One row of a user's sheet, which knows its place for messages."""

    where: str
    cells: dict[str, str]
    """By column name; only those that are filled in."""
    columns: dict[str, Column]

    def require(self, *columns: str) -> None:
        """Refuse the row unless all these columns are filled in."""
        if blank := [column.replace(" ", "") for column in columns if column not in self.cells]:
            raise InputError(f"{self.where}: there is no {', '.join(blank)}; fill it in, or remove the row.")

    def says_yes(self, column: str) -> bool | None:
        """None if the cell is blank."""
        typed = self.cells.get(column, "").casefold()
        if typed and typed not in (*YES, *NO):
            raise InputError(f'{self.where}: {column} is "{self.cells[column]}"; write yes or no.')
        return typed in YES if typed else None

    def number(self, column: str) -> float:
        return self._number(column, self.cells[column])

    def count(self, column: str) -> float:
        """A number of things. With no fractions to write, 3,312 and 3.312 can only be thousands."""
        text = self.cells[column]
        return self._number(
            column, re.sub("[.,]", "", text) if re.fullmatch(_GROUPED % "[.,]", text) else text
        )

    def mass_kg(self, column: str) -> float:
        amount, unit = re.split(r"\s*(?=[a-zA-Z]*\.?$)(?<![a-zA-Z])", self.cells[column], maxsplit=1)
        factor = MASS.factor(unit or self.columns[column].unit)
        # Wherever pounds are used, so is the decimal point.
        number = self._number(column, amount, has_decimal_point=factor == POUND_KG)
        if factor is None:
            raise InputError(
                f'{self.where}: {column} is "{self.cells[column]}" with no known unit; '
                f'write "5.2 kg" or "11 lb", or head the column "{column} (lb)".'
            )
        return number * factor

    def _number(self, column: str, text: str, has_decimal_point: bool = False) -> float:
        if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
            shown, usual = self.columns[column].shown_decimal_mark, self.columns[column].usual_decimal_mark
            if not (shown or text[-4] == usual or (has_decimal_point and usual == ".")):
                raise InputError(
                    f'{self.where}: {column} is "{text}", which could be thousands or a fraction; '
                    "format the column with no thousands separator, and with other than three decimals."
                )
            if text[-4] != (shown or usual):
                text = text[:-4] + text[-3:]
        text = re.sub(r"(?<=\d)[\s'’](?=\d{3}\b)", "", text)
        for group, point in ((",", r"\."), (r"\.", ",")):
            if re.fullmatch(_GROUPED % group + rf"({point}\d+|{group}\d{{3}})", text):
                text = re.sub(group, "", text)
        if not re.fullmatch(_NUMBER, text):
            raise InputError(f'{self.where}: {column} is "{self.cells[column]}"; write a number, 0 or more.')
        return float(text.replace(",", "."))


@dataclass(frozen=True)
class Table:
    """The rows of a user's sheet, and how they lie in its file, which is what an edit needs."""

    path: Path
    rows: list[Row]
    names: list[str]
    """The name of the column at each place; empty for one that is not read."""
    lines: dict[str, list[str]]
    """Every line of the sheet as it was typed, in order, under the `where` that a row of it has."""
    headings_at: str
    sheet_name: str | None = None
    separator: str = ","


def read_sheet(
    path: Path,
    columns: dict[str, str],
    needs: Callable[[set[str]], object],
    example: str,
    refuse_unknown_amounts: bool = False,
) -> list[Row]:
    """The rows of `read_table`."""
    return read_table(path, columns, needs, example, refuse_unknown_amounts=refuse_unknown_amounts).rows


def read_table(
    path: Path,
    columns: dict[str, str],
    needs: Callable[[set[str]], object],
    example: str,
    unread: Callable[[set[str]], Collection[str]] = lambda names: (),
    refuse_unknown_amounts: bool = False,
) -> Table:
    """`columns` gives each column's name and a pattern for its headings; a trailing number is kept.

    The headings are the first row whose columns satisfy `needs`. The headings that `unread` gives for that
    row's columns are ignored, and so are other columns, unless they hold amounts that are to be refused.
    """
    tables = {}
    for grid in read_grids(path):
        typed = dict(grid.lines)
        unread_lines = iter(typed.items())
        for where, cells in unread_lines:
            if needs(names := {name.split()[0] for cell in cells if (name := _heading(cell, columns)[0])}):
                cells = ["note" if cell.strip().casefold() in unread(names) else cell for cell in cells]
                headings = [_heading(cell, columns) for cell in cells]
                by_place = [name for name, _ in headings]
                _check_headings(cells, by_place, columns, path)
                lines = _data_lines(replace(grid, lines=unread_lines), len(cells))
                if refuse_unknown_amounts:
                    unknown = {index: cell for index, cell in enumerate(cells) if not headings[index][0]}
                    _check_for_amounts(unknown, lines, example)
                rows = _rows(headings, lines, grid.decimal_mark)
                tables[grid.sheet_name] = Table(
                    path, rows, by_place, typed, where, grid.sheet_name, grid.separator
                )
                break
        if None in tables:
            break
    if not tables:
        raise InputError(f"{path}: no row of headings was found; it needs columns such as {example}.")
    if len(filled := [name for name, table in tables.items() if table.rows]) > 1:
        raise InputError(
            f'{path}: the sheets "{filled[0]}" and "{filled[1]}" both have these columns; '
            "put their rows on one sheet, or hide the one that is not meant."
        )
    return tables[(filled or list(tables))[0]]


def _words(heading: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", heading.casefold().replace("%", " percent "))


def _heading(cell: str, columns: dict[str, str]) -> tuple[str, str]:
    """The column's name, or nothing if it is not one of `columns`, and any unit of weight after it."""
    words = _words(cell)
    unit = words.pop() if len(words) > 1 and MASS.factor(words[-1]) else ""
    for name, pattern in columns.items():
        if match := re.fullmatch(rf"(?:{pattern})( \d+)?", " ".join(words)):
            return name + (match[1] or ""), unit
    return "", ""


def _check_headings(cells: list[str], names: list[str], columns: dict[str, str], path: Path) -> None:
    """A misspelt column would otherwise be ignored, and its values with it."""
    for cell, name in zip(cells, names, strict=True):
        if name and names.count(name) > 1:
            raise InputError(f'{path}: two columns both mean "{name}"; remove or rename one.')
        if not name and (meant := get_close_matches(cell.casefold(), columns.keys() - {*names}, 1, 0.85)):
            raise InputError(f'{path}: there is no column "{cell}"; did you mean "{meant[0]}"?')


def _data_lines(grid: Grid, width: int) -> dict[str, list[str]]:
    """The rows below the headings, without totals and comments."""
    lines = {}
    for where, line in grid.lines:
        # The apostrophe is how our own files keep a name from being read as a formula.
        texts = [re.sub(r"^'(?=[=+\-@])", "", cell.strip()) for cell in line]
        first = next((text for text in texts if text), "")
        if re.fullmatch(r"(grand |sub)?totals?:?|sum|# \D.*", first.casefold()):
            continue
        if any(texts[width:]):
            way_out = (
                "give each column a heading"
                if grid.sheet_name
                else "put quotes round a value that has a comma"
            )
            raise InputError(f"{where}: more cells than headings; {way_out}.")
        lines[where] = texts + [""] * (width - len(texts))
    return lines


def _check_for_amounts(unknown: Mapping[int, str], lines: Mapping[str, list[str]], example: str) -> None:
    """Numbers under a heading that we don't know could be fruit that would be left out."""
    for index, heading in unknown.items():
        filled = {where: line[index] for where, line in lines.items() if line[index]}
        amounts = [where for where, text in filled.items() if re.fullmatch(_AMOUNT, text, re.IGNORECASE)]
        if 2 * len(amounts) > len(filled) and not _is_not_fruit(heading, index):
            column = f'the column "{heading.strip()}"' if heading.strip() else "a column with no heading"
            raise InputError(
                f"{amounts[0]}: {column} holds amounts, and is not understood; the columns are {example}. "
                'If it is not needed, put "note" in its heading.'
            )


def _is_not_fruit(heading: str, index: int) -> bool:
    if not (words := _words(heading)):
        return index == 0  # the rows' own numbers
    is_bookkeeping = all(re.fullmatch(_BOOKKEEPING_WORD, word) for word in words) and words != ["number"]
    return is_bookkeeping or any(re.fullmatch(_NOT_FRUIT_WORD, word) for word in words)


def _rows(headings: list[tuple[str, str]], lines: dict[str, list[str]], decimal_mark: str) -> list[Row]:
    records = {
        where: {name: text for (name, _), text in zip(headings, line, strict=False) if name and text}
        for where, line in lines.items()
    }
    columns = {}
    for name, unit in headings:
        values = "\n".join(cells.get(name, "") for cells in records.values())
        shown = re.search(r"\d([.,])(\d\d?|\d{4,})\b", values)
        columns[name] = Column(unit, decimal_mark, shown[1] if shown else None)
    return [Row(where, cells, columns) for where, cells in records.items() if cells]


def read_dates(rows: Sequence[Row], column: str) -> list[date | None]:
    """A column in one format. It is refused if it reads both day first and month first."""
    texts = [re.sub(r"[ T]\d\d?:\d\d.*", "", row.cells.get(column, "")) for row in rows]
    readings = set()
    for form in DATE_FORMATS:
        with suppress(ValueError):
            readings.add(tuple(datetime.strptime(text, form).date() if text else None for text in texts))
    if len(readings) != 1:
        row = next(row for row in rows if column in row.cells)
        cause = "could be day or month first" if readings else "are not all dates of one form"
        raise InputError(
            f'{row.where}: the {column} values from "{row.cells[column]}" on {cause}; '
            "write them as 2026-07-14."
        )
    return list(readings.pop())


def csv_bytes(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> bytes:
    data = csv_lines([columns, *([safe_cell(row.get(column)) for column in columns] for row in rows)])
    # Excel needs the mark to read accents; scripts are better off without it.
    return data if data.isascii() else BOM_UTF8 + data


def safe_cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe."""
    return (
        f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
    )


def csv_lines(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()
