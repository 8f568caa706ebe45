"""Which PVR each survey gets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from edge.calibration.calibration import Calibration
from edge.calibration.file import read_calibrations
from edge.calibration.recompute import how_to_recompute
from edge.common.errors import InputError
from edge.estimate.pvr import Pvr
from edge.photos.fruit import Fruit
from edge.photos.method import CountSettings, Method, Region
from edge.surveys.survey import BlockSurvey

PvrSource = Literal["picked", "calibration", "harvest", "given", "paper"]


@dataclass(frozen=True)
class ChosenPvr:
    """The PVR that a survey gets, and where it came from."""

    pvr: Pvr
    source: PvrSource
    calibration: Calibration | None = None


@dataclass(frozen=True)
class PvrOptions:
    """Where the user says that the PVR is to come from. Picks come before a calibration."""

    picked: Path | None = None
    calibration: Path | None = None
    pvr: float | None = None


@dataclass(frozen=True)
class PvrChoices:
    """The PVR of each survey in turn, if it has one, and a note for each calibration that could not be
    applied.
    """

    by_survey: tuple[ChosenPvr | None, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class _Refusal:
    """Why a calibration file was not applied to a survey."""

    path: Path
    block: str
    why: str
    can_be_recomputed: bool = False


def choose_pvrs(
    surveys: Sequence[BlockSurvey],
    picked: Sequence[Calibration],
    options: PvrOptions,
    method: Method,
    settings: CountSettings,
) -> PvrChoices:
    """The options first, then the block's own setting, then the known range.

    None applies across a mismatch.
    """
    fruit, choices, refusals = settings.fruit, {}, list[_Refusal]()
    with_bushes = [survey for survey in surveys if survey.bushes]
    for survey in with_bushes:
        for path, offered in _offers(survey, picked, options, fruit):
            outcome = _fitting(path, offered, path == options.picked, survey, method, fruit)
            if isinstance(outcome, ChosenPvr):
                choices[survey] = outcome
                break
            refusals.append(outcome)
        else:
            if chosen := _without_calibration(survey, options.pvr, method.region, fruit):
                choices[survey] = chosen

    def explained(refusal: _Refusal) -> str:
        way_out = f"pick some of its {fruit.plants}, and pass them with --picked."
        if refusal.can_be_recomputed:
            way_out = how_to_recompute(refusal.path, read_calibrations(refusal.path, fruit), settings)
        return f"{refusal.path} does not apply to {refusal.block}: {refusal.why}; {way_out}"

    of_option = [each for each in refusals if each.path == options.calibration]
    fatal = (
        of_option
        if len(of_option) == len(with_bushes)
        else [each for each in of_option if each.can_be_recomputed]
    )
    if fatal:
        raise InputError(explained(fatal[0]))
    # A field that is not described gets no yield whatever its PVR.
    described = {survey.block.name for survey in surveys if survey.block.area_m2}
    return PvrChoices(
        tuple(map(choices.get, surveys)),
        tuple(explained(each) for each in dict.fromkeys(refusals) if each.block in described),
    )


def _offers(
    survey: BlockSurvey, picked: Sequence[Calibration], options: PvrOptions, fruit: Fruit
) -> Iterator[tuple[Path, Sequence[Calibration]]]:
    """The files that may hold the survey's calibration, best first. Each is read only if it is needed."""
    if options.picked:
        yield options.picked, picked
    own = None if options.pvr or not survey.block.calibration else Path(survey.block.calibration)
    for path in dict.fromkeys((options.calibration, own)):
        if path:
            yield path, read_calibrations(path, fruit)


def _fitting(
    path: Path,
    offered: Sequence[Calibration],
    is_new: bool,
    survey: BlockSurvey,
    method: Method,
    fruit: Fruit,
) -> ChosenPvr | _Refusal:
    own, block = [each for each in offered if each.kind == survey.kind], survey.block
    # A lone calibration serves a block of unknown cultivar. New picks do not serve another block's cultivar.
    if not own and (len(offered) != 1 or (is_new and block.cultivar)):
        return _Refusal(path, block.name, f"it has no picked {fruit.plants} of this block's cultivar")
    calibration = (own or offered)[0]
    if why := calibration.why_not_for(block.cultivar, survey.per_metre, survey.pitch_deg, fruit.plants):
        return _Refusal(path, block.name, why)
    if why := calibration.why_counted_otherwise(method):
        return _Refusal(path, block.name, why, can_be_recomputed=True)
    source: PvrSource = "picked" if is_new else "calibration" if calibration.picks else "harvest"
    return ChosenPvr(calibration.pvr, source, calibration)


def _without_calibration(
    survey: BlockSurvey, pvr: float | None, region: Region, fruit: Fruit
) -> ChosenPvr | None:
    if region == Region.WHOLE or survey.per_metre:
        return None
    if given := pvr or survey.block.pvr:
        return ChosenPvr(Pvr.assumed(given), "given")
    if fruit.paper_pvr and fruit.pvr_range:
        return ChosenPvr(Pvr.within(fruit.paper_pvr, *fruit.pvr_range), "paper")
    return None
