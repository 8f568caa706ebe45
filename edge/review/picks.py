"""The pick sheet's rows as forms, and the edits that go into it. Only its own reader judges what is typed."""

from contextlib import suppress
from dataclasses import dataclass, replace

from edge.calibration.pick_amounts import AMOUNT_COLUMNS, DETAIL_COLUMNS, amount_columns
from edge.calibration.pick_sheet import picked_berries, read_picked, read_picked_table
from edge.common.errors import InputError
from edge.common.sheet_edits import SheetEdit
from edge.common.sheets import Row, Table
from edge.count.last_run import last_run_json, last_run_path
from edge.review.edits import Edit, Typed, content_of, open_sheet
from edge.review.outcome import Outcome
from edge.surveys.bushes import Bush
from edge.surveys.views import View

HEADINGS = {"berries": "picked berries", "blue": "ripe", "green": "unripe", "berry_weight": "berry weight"}
"""In a copy of bushes.csv, the headings berries, blue and green would be taken for the berries seen."""
LABELS = {"berries": "All berries", "blue": "Ripe", "green": "Unripe", "weight": "Ripe weight"}


@dataclass(frozen=True)
class PickForm:
    """The picks of one bush as they stand in the sheet."""

    labels: dict[str, str]
    """Of each field, by its column's name."""
    pickings: list[dict[str, str]]
    """The cells of each of its rows."""


def pick_form(now: Outcome, bush: Bush) -> PickForm:
    _, table = _open(now)
    filled = [row for row in _rows_of(now, table, bush) if amount_columns(row)]
    return PickForm(_labels(now, table, bush), [row.cells for row in filled])


def enter_pick(now: Outcome, photo: str, picking: int, cells: dict[str, Typed]) -> Edit:
    """`picking` counts the bush's rows from 0, and the next number adds one. No amount removes the pick."""
    bush, (before, table) = now.counted_bush(photo), _open(now)
    rows, labels = _rows_of(now, table, bush), _labels(now, table, bush)
    filled = [row for row in rows if amount_columns(row)]
    if not (0 <= picking <= len(filled) and cells.keys() <= {*labels, "confirmed"}):
        raise InputError(f"{table.path.name} has no such row or column; load the page again.")
    row = next(iter(filled[picking:] or [row for row in rows if not amount_columns(row)]), None)
    cells = {name: row.cells.get(name, "") for name in labels if row} | cells
    has_amount = bool(amount_columns(Row("", {name: text for name, text in cells.items() if text}, {})))
    if not has_amount and picking == len(filled):
        raise InputError("Enter the berries that were picked, or their weight.")
    if not has_amount:
        cells |= {"confirmed": "", "pick": ""}
    elif filled and picking == len(filled) and not (row and "pick" in row.cells):
        used = {each.cells.get("pick") for each in filled}
        cells["pick"] = next(str(n) for n in range(picking + 1, 2 * picking + 2) if str(n) not in used)
    sheet = SheetEdit(table, HEADINGS)
    if row:
        sheet.change(row, cells)
    else:
        sheet.add(now.index.cells_naming(bush.first.file) | cells)

    def check(after: Outcome) -> None:
        if has_amount and after.option_before_picks:  # the job has not read it, but a later one will
            picked_berries(read_picked(table.path, now.fruit), after.results.surveys, now.fruit)

    description = f"{'enter' if has_amount else 'remove'} the pick of {bush.id}"
    after = sheet.applied_to(before or b"")
    return Edit(description, {table.path: before}, {table.path: after}, photo, check=check)


def use_picks(now: Outcome) -> Edit:
    """Add the pick sheet to a stored calibration, or else drop the option that sets the PVR."""
    if not now.option_before_picks:
        raise InputError(f"{now.picks_path.name} is in use already.")
    options = now.run.options
    run = replace(now.run, options=replace(options, picked=options.calibration and now.picks_path, pvr=None))
    path = last_run_path(now.out)
    description = (
        f"use the picks {'with' if options.calibration else 'in place of'} {now.option_before_picks}"
    )
    return Edit(description, {path: content_of(path)}, {path: last_run_json(run, now.out)})


def refuse_if_picked(now: Outcome, view: View) -> None:
    """A pick needs the photo that its row names, or if it names the bush, any photo of that."""
    if bush := now.bush_of.get(view):
        for row in filter(amount_columns, _rows_of(now, _open(now)[1], bush)):
            if view.file in now.index.find(row) if "photo" in row.cells else len(bush.views) == 1:
                raise InputError(f"{view.file.name} has a pick, which needs it; remove the pick first.")


def has_picks(now: Outcome) -> bool:
    return any(map(amount_columns, _open(now)[1].rows))


def _open(now: Outcome) -> tuple[bytes | None, Table]:
    return open_sheet(now.picks_path, lambda path: read_picked_table(path, now.fruit))


def _rows_of(now: Outcome, table: Table, bush: Bush) -> list[Row]:
    rows = []
    for row in table.rows:
        with suppress(InputError):  # a row that is not filled in yet may name a photo that is skipped
            if now.bush_named_by(row) is bush:
                rows.append(row)
    return rows


def _labels(now: Outcome, table: Table, bush: Bush) -> dict[str, str]:
    """The usual fields, and any other amounts that the sheet has. Its own headings may name a unit."""
    ripens = now.fruit.ripe_class is not None
    usual = LABELS if ripens else {"berries": LABELS["berries"], "weight": "Weight"}
    if not (bush.block and bush.block.berry_weight_kg):  # a weight gives no berries without it
        usual = usual | {"berry_weight": "Weight of one berry"}
    return usual | {
        name: heading.strip()
        for name, heading in zip(table.names, table.lines[table.headings_at], strict=False)
        if (name.partition(" ")[0] in AMOUNT_COLUMNS | DETAIL_COLUMNS or name.startswith("pick "))
        and heading.strip().casefold() not in ((HEADINGS.get(name), name) if name in usual else ())
    }
