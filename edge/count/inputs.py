"""Reading all that the user wrote, so that a mistake in it shows before the long count."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from edge.calibration.calibration import Pick
from edge.calibration.file import read_calibrations
from edge.calibration.harvest_sheet import Delivery, read_harvest
from edge.calibration.pick_amounts import amount_columns
from edge.calibration.pick_sheet import linked_views, read_picked, read_picked_table
from edge.calibration.recompute import StoredPicks, find_stored_picks
from edge.calibration.temperatures import read_temperatures
from edge.card.find import CardFile, printable
from edge.card.photos import CardContents
from edge.common.errors import InputError
from edge.common.sheets import Row
from edge.count.options import Options
from edge.field.model import Field
from edge.field.survey import Survey
from edge.surveys.corrections import Corrections, read_overrides
from edge.surveys.farm import FieldFacts, describe_field, read_plan_survey

OVERRIDES_SHEET, PICK_SHEET = "overrides.csv", "picked.csv"
"""These are read from the results folder unless the options name others."""


@dataclass(frozen=True, kw_only=True)
class UserFiles:
    """The contents of the files that the options name."""

    options: Options
    """With the results folder's own picks, if they are used, and the field's weights."""
    manual_plans: Sequence[Survey]
    field: Field
    corrections: Corrections
    pick_rows: Sequence[Row]
    to_recompute: StoredPicks | None
    linked_views: Mapping[CardFile, str]
    earlier_picks: Sequence[Pick]
    """The bushes that were stripped for the calibrations in use."""
    deliveries: Sequence[Delivery]
    degree_days: Mapping[date, float]
    notes: tuple[str, ...]


def read_user_files(options: Options, found: CardContents, out: Path) -> UserFiles:
    options, unused_picks = _with_own_picks(options, out)
    fruit, picked = options.fruit, options.picked
    # A plan that is also in a flight record must be the same object there, as `is` compares plans.
    flown = {record.survey: record.survey for record in found.records} if options.plans else {}
    plans = [flown.get(plan, plan) for plan in dict.fromkeys(map(read_plan_survey, options.plans))]
    facts = FieldFacts(options.area_m2, options.bushes, options.berry_weight_kg, options.units)
    described = describe_field(options.field, plans, found.records, facts, fruit)
    field, overrides = described.field, _overrides(options, out)
    options = replace(options, weights=options.weights or field.weights)
    corrections = read_overrides(overrides, found.photos, field, fruit) if overrides else {}
    rows, stored = list[Row](), None
    if picked and picked.suffix.lower() == ".json":
        stored = find_stored_picks(
            picked, read_calibrations(picked, fruit), found.photos, options.count_settings
        )
    elif picked:
        rows = read_picked(picked, fruit)
    return UserFiles(
        options=options,
        manual_plans=plans,
        field=field,
        corrections=stored.with_own_corrections(corrections) if stored else corrections,
        pick_rows=rows,
        to_recompute=stored,
        linked_views=stored.linked_views if stored else linked_views(rows, found.photos),
        earlier_picks=_earlier_picks(options, field),
        deliveries=read_harvest(options.harvest, field) if options.harvest else (),
        degree_days=read_temperatures(options.temperatures) if options.temperatures else {},
        notes=(*described.notes, *(stored.notes if stored else ()), *unused_picks),
    )


def command_words(cards: Sequence[Path], options: Options, out: Path) -> tuple[str, ...]:
    """The cards, and the options that describe them, as they would be typed from any folder."""
    paths = [
        *(("--plan", plan) for plan in options.plans),
        ("--field", options.field),
        ("--overrides", _overrides(options, out)),
        ("--harvest", options.harvest),
    ]
    values = [
        *((option, path and path.resolve()) for option, path in paths),
        ("--area", options.area_m2 and f"{options.area_m2:.1f}m2"),
        ("--bushes", options.bushes),
        ("--berry-weight", options.berry_weight_kg and f"{options.berry_weight_kg * 1000:g}g"),
    ]
    words = [card.resolve() for card in cards], [word for pair in values if pair[1] for word in pair]
    return tuple(printable(word) for part in words for word in part)


def _overrides(options: Options, out: Path) -> Path | None:
    return options.overrides or (out / OVERRIDES_SHEET if (out / OVERRIDES_SHEET).exists() else None)


def _with_own_picks(options: Options, out: Path) -> tuple[Options, tuple[str, ...]]:
    """The results folder's picks give the PVR unless an option does, and then a note says so."""
    own = out / PICK_SHEET
    if not own.exists() or (options.picked and options.picked.resolve() == own.resolve()):
        return options, ()
    if not any(map(amount_columns, read_picked_table(own, options.fruit).rows)):
        return options, ()
    if options.pvr_option:
        note = f"The picks in {PICK_SHEET} are not used, as {options.pvr_option} sets the PVR."
        if options.pvr_option == "--calibration":
            note += " If they are of these photos, add them with --picked."
        return options, (note,)
    return replace(options, picked=own), ()


def _earlier_picks(options: Options, field: Field) -> list[Pick]:
    calibrations = list(read_calibrations(options.calibration, options.fruit)) if options.calibration else []
    for path in dict.fromkeys(block.calibration for block in field.blocks if block.calibration):
        # A block's own file may be yet to be made. If its PVR is needed, that is reported then.
        with suppress(InputError):
            calibrations += read_calibrations(Path(path), options.fruit)
    return [pick for calibration in calibrations for pick in calibration.picks]
