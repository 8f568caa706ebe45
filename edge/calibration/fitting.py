"""The calibration stage: from picked bushes to a calibration for each cultivar."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from edge.calibration.calibration import (
    Calibration,
    Harvested,
    Pick,
    Picked,
    PickedSurvey,
    has_berries,
    picks_as_numbers,
)
from edge.common.errors import InputError
from edge.estimate.assisted import fit_load_models
from edge.estimate.sampling import Visit
from edge.photos.fruit import Fruit
from edge.photos.method import Method
from edge.surveys.bushes import Bush, mean_pitch_deg
from edge.surveys.survey import BlockSurvey, Kind, Surveys
from edge.surveys.weights import places_in, weighted_visits
from edge.vision.condition import typical_condition

MAX_DAYS_FROM_SURVEY = 2
"""Picked bushes that were photographed apart stand for a survey of their block that is this near."""
PHOTOS_TO_KNOW_BY = 5


def calibrate(
    surveys: Surveys, picked: Mapping[Bush, Picked], method: Method, fruit: Fruit, made_from: tuple[str, ...]
) -> tuple[Calibration, ...]:
    survey_of = {bush: survey for survey in surveys.by_block_and_date for bush in survey.bushes}
    groups: dict[Kind, dict[Bush, Picked]] = defaultdict(dict)
    cultivars: dict[Kind, str | None] = {}
    for bush in surveys.bushes:
        if bush in picked and bush.block:
            kind = (survey_of.get(bush) or BlockSurvey(fruit, bush.block, bush.date, (bush,))).kind
            groups[kind][bush] = picked[bush]
            cultivars.setdefault(kind, bush.block.cultivar)
    return tuple(
        calibration_of_picks(own, surveys, cultivars[kind], kind[1], method, fruit, made_from)
        for kind, own in groups.items()
    )


def calibration_of_picks(
    picked: Mapping[Bush, Picked],
    surveys: Surveys | None,
    cultivar: str | None,
    per_metre: bool,
    method: Method,
    fruit: Fruit,
    made_from: tuple[str, ...],
) -> Calibration:
    """With no `surveys`, the picked bushes stand only for themselves."""
    if not has_berries([pick_of(bush, each) for bush, each in picked.items()]):
        names = ", ".join(bush.id for bush in picked)
        raise InputError(
            f"the picked {fruit.plants} {names} give no PVR, as no berries were seen or picked; pick others."
        )
    return refitted(
        new_calibration(list(picked), cultivar, per_metre, method, made_from), picked, surveys, fruit
    )


def refitted(
    calibration: Calibration,
    picked: Mapping[Bush, Picked],
    surveys: Surveys | None,
    fruit: Fruit,
    earlier: Calibration | None = None,
) -> Calibration:
    """The calibration with these picks and a model of each of their surveys, followed by the earlier ones."""
    picks = {bush: pick_of(bush, each, fruit.ripe_class) for bush, each in picked.items()}
    groups: dict[BlockSurvey | None, list[Pick]] = defaultdict(list)
    for bush, pick in picks.items():
        groups[_survey_of(bush, calibration.per_metre, surveys) if surveys else None].append(pick)
    # A ratio takes some berries seen and some picked. Picks that have none join the largest group that has.
    main = max(groups, key=lambda survey: (has_berries(groups[survey]), len(groups[survey])))
    for survey in [each for each, own in groups.items() if each is not main and not has_berries(own)]:
        groups[main] += groups.pop(survey)
    samples = []
    for survey, own in groups.items():
        numbers = picks_as_numbers(own)
        alone = [Visit([bush], bush.places) for bush in numbers.bushes]
        samples.append((weighted_visits(survey, (), fruit.ripe_class) if survey else alone, numbers))
    known = [(model.profile, numbers) for model, numbers in earlier.picks_by_survey] if earlier else []
    models = fit_load_models(samples, known, use_prior=fruit.pvr_by_canopy)
    fitted = [
        PickedSurvey(
            survey.block.name if survey else "",
            tuple(pick.photo_sha256s[0] for pick in own),
            tuple(sorted(bush.first.sha256 for bush in survey.bushes)[:PHOTOS_TO_KNOW_BY]) if survey else (),
            model,
        )
        for (survey, own), model in zip(groups.items(), models, strict=True)
    ]
    return replace(
        calibration,
        picks=(*picks.values(), *(earlier.picks if earlier else ())),
        surveys=(*fitted, *(earlier.surveys if earlier else ())),
    )


def _survey_of(bush: Bush, per_metre: bool, surveys: Surveys) -> BlockSurvey | None:
    def days_apart(survey: BlockSurvey) -> int:
        return abs((survey.date - bush.date).days) if survey.date and bush.date else 0

    near = [
        survey
        for survey in surveys.by_block_and_date
        if survey.block is bush.block
        and survey.per_metre == per_metre
        and days_apart(survey) <= MAX_DAYS_FROM_SURVEY
        and any(each.seen for each in survey.bushes)
    ]
    return min(near, key=lambda survey: (bush not in survey.bushes, days_apart(survey)), default=None)


def pick_of(bush: Bush, picked: Picked, ripe_class: int | None = None) -> Pick:
    plan, sample = bush.first.plan, bush.first.sample
    return Pick(
        bush.id,
        tuple(view.file.name for view in bush.views),
        tuple(view.sha256 for view in bush.views),
        bush.seen,
        picked.berries,
        bush.canopy,
        survey=bush.date,
        position=bush.position,
        sample_point=plan.sample(sample).point if plan and sample is not None else None,
        drawn_boxes_px=tuple(view.correction.box_px for view in bush.views),
        hand_counts=tuple(view.correction.hand_counts for view in bush.views),
        picked_ripe=picked.ripe,
        seen_ripe=None if ripe_class is None else bush.by_class[ripe_class],
        places=places_in(bush, bush.block) if bush.block else 1.0,
    )


def new_calibration(
    bushes: Sequence[Bush],
    cultivar: str | None,
    per_metre: bool,
    method: Method,
    made_from: tuple[str, ...],
    harvests: Sequence[Harvested] = (),
) -> Calibration:
    return Calibration(
        fruit=method.fruit,
        cultivar=cultivar,
        region=method.region,
        per_metre=per_metre,
        berry_model=method.berry_model,
        bush_model=method.bush_model,
        confidence=method.confidence,
        backend=method.backend,
        counting_revision=method.counting_revision,
        pitch_deg=mean_pitch_deg(bushes),
        condition=typical_condition([bush.condition for bush in bushes]),
        made_from=made_from,
        harvests=tuple(harvests),
    )
