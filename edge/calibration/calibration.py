"""A PVR, with how it was measured and the picks or harvests behind it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property

from edge.common.files import fingerprint
from edge.estimate.assisted import LoadModel, Measured, Picks, measure_pvrs, plain_model
from edge.estimate.canopy import Canopy
from edge.estimate.load import Profile, mean_profile
from edge.estimate.pvr import ONE_BUSH_ERROR, Pvr, pvr_from_harvests
from edge.estimate.ripeness import RipeCorrection
from edge.estimate.sampling import SampledBush
from edge.estimate.transfer import MeasuredPvr
from edge.estimate.uncertain import Error, Estimate, total
from edge.field.frame import LatLon
from edge.photos.blueberry import BLUEBERRY
from edge.photos.method import Method, Region
from edge.surveys.survey import BlockSurvey, Kind
from edge.vision.condition import Condition
from edge.vision.detections import Box

MAX_PITCH_DIFFERENCE_DEG = 10


@dataclass(frozen=True)
class Picked:
    """What the pickers counted on one bush."""

    berries: float
    ripe: float | None = None
    """How many of them were ripe, if that is known."""
    where: str = ""
    """Its row in the user's sheet."""
    is_confirmed: bool = False

    @classmethod
    def of(cls, pick: "Pick") -> "Picked":
        return cls(pick.picked, pick.picked_ripe)


@dataclass(frozen=True)
class Pick:
    """One bush that was photographed and then stripped of its berries."""

    bush: str
    photos: tuple[str, ...]
    photo_sha256s: tuple[str, ...]
    seen: float
    picked: float
    foliage: Canopy | None = None
    """Versions 2 and 3 had three shares of colour as `canopy`, which are not read."""
    survey: date | None = None
    position: LatLon | None = None
    sample_point: LatLon | None = None
    """The point of its sample in the plan, by which the same sample is known when it is flown again."""
    drawn_boxes_px: tuple[Box | None, ...] = ()
    """For each photo, the bush's box if the user drew it."""
    hand_counts: tuple[dict[str, int] | None, ...] = field(default=(), hash=False)
    """For each photo, the user's own counts by class, if any."""
    picked_ripe: float | None = None
    seen_ripe: float | None = None
    places: float = 1.0
    """The planting places in it, if it is a length of hedge."""


def picks_as_numbers(picks: Sequence[Pick]) -> Picks:
    bushes = [
        SampledBush(
            each.seen / each.places,
            (each.seen_ripe or 0) / each.places,
            canopy=each.foliage,
            places=each.places,
        )
        for each in picks
    ]
    return Picks(bushes, [each.picked for each in picks])


@dataclass(frozen=True)
class PickedSurvey:
    """A survey that some of the picks stand for."""

    block: str
    picks: tuple[str, ...]
    """The SHA-256 of each pick's first photo."""
    photo_sha256s: tuple[str, ...]
    """A few of its photos, to know it by where the picked bushes were photographed apart."""
    model: LoadModel


@dataclass(frozen=True)
class Harvested:
    """A whole block as one pick: `seen` is its survey's mean count times its bushes."""

    block: str
    seen: float
    seen_sd: float | None
    degrees_of_freedom: float
    picked: float
    profile: Profile | None = None

    @property
    def seen_estimate(self) -> Estimate:
        if self.seen_sd is None:
            return Estimate(self.seen, unmeasured=frozenset({"sampling"}))
        return Estimate(self.seen, {("sampling", self.block): Error(self.seen_sd, self.degrees_of_freedom)})


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """The PVR of one cultivar, which holds only for photos that are counted in the same way."""

    fruit: str = BLUEBERRY.name
    cultivar: str | None
    region: Region
    per_metre: bool
    berry_model: str
    bush_model: str | None = None
    confidence: float
    backend: str | None = None
    counting_revision: int = 0
    """0 in the files of releases 0.1 and 0.2, which did not record it."""
    pitch_deg: float | None
    condition: Condition | None = None
    """How good its photos typically are."""
    made_from: tuple[str, ...] = ()
    """The cards and then the options of the run that made it, to tell the user how to make it again."""
    picks: tuple[Pick, ...] = ()
    harvests: tuple[Harvested, ...] = ()
    surveys: tuple[PickedSurvey, ...] = ()

    @cached_property
    def name(self) -> str:
        """Blocks that share it share its errors, which go by this name."""
        return fingerprint(self)

    @cached_property
    def _groups(self) -> list[tuple[PickedSurvey | None, list[Pick]]]:
        """Each survey with its picks. Those of no survey, as in a file of an earlier release, come last."""
        groups: list[tuple[PickedSurvey | None, list[Pick]]] = [
            (survey, [pick for pick in self.picks if pick.photo_sha256s[0] in survey.picks])
            for survey in self.surveys
        ]
        groups = [(survey, own) for survey, own in groups if has_berries(own)]
        placed = {id(pick) for _, own in groups for pick in own}
        rest = [pick for pick in self.picks if id(pick) not in placed]
        return [*groups, (None, rest)] if has_berries(rest) else groups

    @cached_property
    def picks_by_survey(self) -> list[tuple[LoadModel, Picks]]:
        numbers = [(survey, picks_as_numbers(own)) for survey, own in self._groups]
        return [(survey.model if survey else plain_model(picks), picks) for survey, picks in numbers]

    def picks_of(self, index: int) -> list[Pick]:
        return self._groups[index][1]

    def index_of(self, survey: BlockSurvey) -> int | None:
        """Its place in `picks_by_survey`, if bushes were picked for this very survey."""
        photos = {view.sha256 for bush in survey.bushes for view in bush.views}
        for index, (stored, picks) in enumerate(self._groups):
            known = [sha256 for pick in picks for sha256 in pick.photo_sha256s]
            if not photos.isdisjoint([*known, *(stored.photo_sha256s if stored else ())]):
                return index
        return None

    @cached_property
    def measured(self) -> Measured:
        return measure_pvrs(self.picks_by_survey)

    @cached_property
    def measured_pvrs(self) -> list[MeasuredPvr]:
        """One for each of `picks_by_survey`, and then one for all the harvests."""
        if not self.harvests:
            return self.measured.pvrs
        seen = [each.seen_estimate for each in self.harvests]
        ratio = pvr_from_harvests(seen, [each.picked for each in self.harvests]).ratio
        error = next(iter(ratio.errors.values()), replace(ONE_BUSH_ERROR, sd=ONE_BUSH_ERROR.sd * ratio.value))
        profile = mean_profile(
            [each.profile for each in self.harvests], [each.seen for each in self.harvests]
        )
        return [
            *self.measured.pvrs,
            MeasuredPvr(ratio.value, replace(error, sd=error.sd / ratio.value), profile),
        ]

    @property
    def pvr(self) -> Pvr:
        """That of the surveys that it was made from, on average. Another survey's follows its canopies."""
        counts = [len(picks.bushes) for _, picks in self.picks_by_survey] + [len(self.harvests)]
        parts = [
            Estimate(1.0, {("pvr", f"{self.name} {index}"): each.error}) * (each.value * count / sum(counts))
            for index, (each, count) in enumerate(zip(self.measured_pvrs, counts, strict=False))
        ]
        return Pvr(total(parts))

    @property
    def sorted_picks(self) -> list[Pick]:
        """The picks whose ripe berries were counted apart."""
        return [each for each in self.picks if each.picked_ripe is not None and each.seen_ripe is not None]

    @cached_property
    def ripe_correction(self) -> RipeCorrection:
        if not (picks := [each for each in self.sorted_picks if each.seen and each.picked]):
            return RipeCorrection()
        weights = {
            pick: weight
            for index, (model, numbers) in enumerate(self.picks_by_survey)
            for pick, weight in zip(
                self.picks_of(index), model.pick_weights(numbers.bushes).tolist(), strict=True
            )
        }
        return RipeCorrection.of_picks(
            [(each.seen_ripe or 0) / each.seen for each in picks],
            [(each.picked_ripe or 0) * weights.get(each, 1) for each in picks],
            [each.picked * weights.get(each, 1) for each in picks],
        )

    @property
    def kind(self) -> Kind:
        return (self.cultivar or "").casefold(), self.per_metre

    def replaces(self, other: "Calibration") -> bool:
        """Whether the other is of the same kind of survey, or of some of the same photos."""
        ours, theirs = ({sha for pick in each.picks for sha in pick.photo_sha256s} for each in (self, other))
        return self.fruit == other.fruit and (self.kind == other.kind or not ours.isdisjoint(theirs))

    def why_not_for(
        self, cultivar: str | None, per_metre: bool, pitch_deg: float | None, plants: str
    ) -> str | None:
        """How other plants or photos differ from its own. What is not known is taken to agree."""
        if self.cultivar and cultivar and self.cultivar.casefold() != cultivar.casefold():
            return f"it is for the cultivar {self.cultivar}, not {cultivar}"
        if self.per_metre != per_metre:
            return f"it is for {'lengths of hedge' if self.per_metre else 'single ' + plants}"
        if (
            self.pitch_deg is not None
            and pitch_deg is not None
            and abs(self.pitch_deg - pitch_deg) > MAX_PITCH_DIFFERENCE_DEG
        ):
            return f"it is for a view angle of {self.pitch_deg:.0f}°, not {pitch_deg:.0f}°"
        return None

    def why_counted_otherwise(self, method: Method) -> str | None:
        """Why its photos would give other numbers today. Recomputing it mends any of these."""
        if self.counting_revision != method.counting_revision:
            return "it was made by a release that counts differently"
        if self.region != method.region:
            return f"it is for --region {self.region}, not {method.region}"
        if self.berry_model != method.berry_model:
            return "it was made with another berry model"
        if self.bush_model != method.bush_model and self.region != Region.WHOLE:
            return "it was made with another bush model"
        if self.confidence != method.confidence:
            return f"it was made at a confidence threshold of {self.confidence}, not {method.confidence}"
        if self.backend != method.backend:
            return f"it was counted on {self.backend}, and {method.backend} counts a little differently"
        return None


def has_berries(parts: Sequence[Pick | Harvested]) -> bool:
    return sum(part.seen for part in parts) > 0 and sum(part.picked for part in parts) > 0
