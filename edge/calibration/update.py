"""New picks added to a stored calibration, so that a few are enough."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from edge.calibration.calibration import Calibration, Picked
from edge.calibration.conditions import why_unlike
from edge.calibration.file import read_calibrations
from edge.calibration.fitting import refitted
from edge.calibration.recompute import cards_of, how_to_recompute
from edge.common.errors import InputError
from edge.photos.method import CountSettings, Method
from edge.surveys.survey import Surveys
from edge.vision.condition import typical_condition


@dataclass(frozen=True)
class Updated:
    """The calibrations to use, and a note for each stored one that could not be added."""

    calibrations: tuple[Calibration, ...]
    notes: tuple[str, ...]


def with_stored_picks(
    new: Sequence[Calibration],
    surveys: Surveys,
    option: Path | None,
    written: Path,
    method: Method,
    settings: CountSettings,
) -> Updated:
    """Join each new calibration to that of `option`, or else of its blocks. `written` is where it will go."""
    calibrations, notes = [], []
    for calibration in new:
        joined = calibration
        for path, stored in _stored_for(calibration, surveys, option, settings):
            why = stored.why_counted_otherwise(method)
            if why and path == option:
                way_out = how_to_recompute(path, read_calibrations(path, settings.fruit), settings)
                raise InputError(f"{path} can't be updated: {why}; {way_out}")
            if why := why or _why_unlike(calibration, stored, surveys):
                notes.append(f"The new picks are used without those of {path}: {why}.")
                continue
            joined = _joined(calibration, stored, surveys, path.resolve() == written.resolve(), settings)
            break
        calibrations.append(joined)
    return Updated(tuple(calibrations), tuple(notes))


def _stored_for(
    new: Calibration, surveys: Surveys, option: Path | None, settings: CountSettings
) -> Iterator[tuple[Path, Calibration]]:
    named = [each.block.calibration for each in surveys.by_block_and_date if new.index_of(each) is not None]
    # A block's own file may be yet to be made.
    paths = (
        [option] if option else [Path(name) for name in dict.fromkeys(named) if name and Path(name).exists()]
    )
    for path in paths:
        offered = read_calibrations(path, settings.fruit)
        of_kind = [each for each in offered if each.kind == new.kind]
        if of_kind or (len(offered) == 1 and not (offered[0].cultivar and new.cultivar)):
            yield path, (of_kind or offered)[0]


def _why_unlike(new: Calibration, stored: Calibration, surveys: Surveys) -> str | None:
    if why := stored.why_not_for(new.cultivar, new.per_metre, new.pitch_deg, "plants"):
        return why
    # A few picks' photos measure it too roughly.
    own = [each for each in surveys.by_block_and_date if new.index_of(each) is not None]
    condition = typical_condition([bush.condition for each in own for bush in each.bushes])
    if condition and stored.condition and why_unlike(condition, stored.condition, slack=1):
        return "its photos differ too much from these in sharpness, size or colour"
    return None


def _joined(
    new: Calibration, stored: Calibration, surveys: Surveys, is_rewritten: bool, settings: CountSettings
) -> Calibration:
    """A file that each run rewrites got this survey's picks from the same sheet, so the sheet decides."""
    again = {stored.index_of(each) for each in surveys.by_block_and_date if new.index_of(each) is not None}
    picked = {surveys.bush_by_sha256[pick.photo_sha256s[0]]: Picked.of(pick) for pick in new.picks}
    kept = []
    for index in range(len(stored.picks_by_survey)):
        for pick in stored.picks_of(index):
            bush = surveys.bush_by_sha256.get(pick.photo_sha256s[0])
            if index not in again and bush not in picked:
                kept.append(pick)
            elif bush and not is_rewritten:
                picked.setdefault(bush, Picked.of(pick))
    photos = {pick.photo_sha256s[0] for pick in kept}
    their_surveys = tuple(each for each in stored.surveys if not photos.isdisjoint(each.picks))
    earlier = replace(stored, picks=tuple(kept), surveys=their_surveys)
    cards = [card for card in cards_of(stored) if kept and card not in new.made_from]
    return replace(
        refitted(new, picked, surveys, settings.fruit, earlier),
        condition=stored.condition if len(kept) > len(picked) else new.condition,
        harvests=stored.harvests,
        made_from=(*cards, *new.made_from),
    )
