"""The yield of one survey: its sample weighted as it was drawn, times the PVR that belongs to it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import zip_longest

from edge.calibration.applied import Applied, apply_calibration, berries_by_photo
from edge.calibration.choice import ChosenPvr
from edge.calibration.pickings import Pickings
from edge.estimate.crop import Crop
from edge.estimate.load import Profile
from edge.estimate.ripeness import RipeCorrection
from edge.estimate.sampling import berries_per_bush, bushes_and_weights, mean_seen, ripe_share, stand_share
from edge.estimate.uncertain import Estimate
from edge.photos.fruit import Fruit
from edge.surveys.current import MIN_COVERAGE
from edge.surveys.survey import BlockSurvey
from edge.surveys.weights import weighted_visits


@dataclass(frozen=True, eq=False)
class Forecast:
    """What one survey says of its block."""

    survey: BlockSurvey
    seen_per_bush: float
    ripe_share: float
    stand: Estimate | None
    """The share of places that hold a plant, if it was used."""
    seen_in_block: Estimate
    chosen: ChosenPvr | None
    crop: Crop | None
    """None without a description of the field, a PVR that applies, or a survey that is fit to use."""
    pickings: Pickings
    profile: Profile | None
    """None if it has no bushes."""
    berries_by_photo: Mapping[str, float]
    """The berries on each bush, under the SHA-256 of its first photo. It is empty with no PVR."""
    own_picks: int

    @property
    def is_random_sample(self) -> bool:
        survey = self.survey
        return bool(survey.flights) and survey.coverage >= MIN_COVERAGE and not survey.why_no_yield

    @property
    def packed_kg_by_picking(self) -> list[float]:
        """Saleable weights: as delivered before the survey, and from then on by the grower's own shares."""
        block, crop = self.survey.block, self.crop
        if not (crop and crop.calibrated and crop.weight_kg and (block.picking_shares or block.pack_out)):
            return []
        to_come_kg = self.pickings.to_come_kg(crop.weight_kg.value, block.picking_shares)
        before_kg = self.pickings.before_kg[: len(to_come_kg)]
        return [
            sum(parts) * (block.pack_out or 1) for parts in zip_longest(before_kg, to_come_kg, fillvalue=0.0)
        ]


def forecast(survey: BlockSurvey, chosen: ChosenPvr | None, pickings: Pickings, fruit: Fruit) -> Forecast:
    block = survey.planting
    calibration = chosen and chosen.calibration
    picked = {sha256 for pick in calibration.picks for sha256 in pick.photo_sha256s} if calibration else set()
    visits = weighted_visits(survey, picked, fruit.ripe_class)
    # A grower's count is of living plants already; a hedge goes by its length.
    stand = None if block.bushes and not survey.per_metre else stand_share(visits, block.name)
    plants = Estimate(block.bushes or 0)
    if block.area_m2 and (survey.per_metre or not block.bushes):
        plants = Estimate(block.area_m2 / block.row_spacing_m / block.plant_spacing_m) * (stand or 1.0)
    seen = mean_seen(visits, block.name)
    ripe, crop, applied = RipeCorrection().share(ripe_share(visits, block.name), ""), None, None
    if chosen and calibration and seen.value:
        applied = apply_calibration(calibration, survey, visits)
        chosen, ripe = replace(chosen, pvr=applied.pvr), applied.ripe_share
    elif chosen and survey.bushes:
        per_bush = berries_per_bush(visits, chosen.pvr, block.name)
        applied = Applied(chosen.pvr, per_bush, ripe, berries_by_photo(visits, chosen.pvr))
    if chosen and applied and plants.value and not survey.why_no_yield:
        crop = Crop.of_block(
            block.area_m2,
            block.bushes or plants.value,
            applied.berries_per_bush * plants,
            ripe,
            block.berry_weight_kg,
            calibrated=chosen.source != "paper",
            picked_kg=sum(pickings.before_kg),
        )
    return Forecast(
        survey,
        seen.value,
        ripe.value,
        stand,
        seen * plants,
        chosen,
        crop,
        pickings,
        profile=Profile.of(*bushes_and_weights(visits)) if survey.bushes else None,
        berries_by_photo=applied.berries_by_photo if applied else {},
        own_picks=applied.own_picks if applied else 0,
    )
