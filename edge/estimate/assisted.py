"""The model-assisted estimate: loads are predicted for a whole survey, and its picks set their level.

The model only shares the crop out between bushes. If it is wrong the picks scatter more about it, and the
interval widens, but the estimate still closes on the truth as picks are added.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edge.estimate.draw import find_tilt, pick_sizes
from edge.estimate.load import MIN_PICKS, PLAIN_RATIO, USUAL_SCATTER, Fit, Profile, Slopes, fit_slopes
from edge.estimate.pvr import ONE_BUSH_ERROR
from edge.estimate.sampling import SampledBush, Visit, bushes_and_weights
from edge.estimate.selection import Floats
from edge.estimate.transfer import SURVEY_SD, MeasuredPvr
from edge.estimate.uncertain import Error

MIN_DEGREES_WITHIN = 3
"""With fewer, the picks' scatter is taken about all the surveys together, and not about their own."""


@dataclass(frozen=True)
class LoadModel:
    """How one survey's crop is shared between its bushes. A calibration stores it."""

    profile: Profile
    slopes: Slopes
    mean_load: float
    slope_sd: float = 0.0
    """The error that doubt about the slopes brings, as far as the picks are not typical of the survey."""
    freedom_used: float = 0.0
    tilt: float = 0.0
    """As `find_tilt` gives it."""

    def loads(self, bushes: Sequence[SampledBush]) -> Floats:
        return self.profile.loads(bushes, self.slopes)

    def pick_weights(self, bushes: Sequence[SampledBush]) -> Floats:
        """In inverse proportion to each picked bush's chance, with a mean of one."""
        weights = pick_sizes(self.loads(bushes), self.mean_load) ** -self.tilt
        return np.asarray(weights / weights.mean())


@dataclass(frozen=True)
class Picks:
    """The picked bushes of one survey, each with all the berries that it held."""

    bushes: Sequence[SampledBush]
    berries: Sequence[float]

    @property
    def places(self) -> Floats:
        return np.array([bush.places for bush in self.bushes])


def fit_load_models(
    surveys: Sequence[tuple[Sequence[Visit], Picks]],
    earlier: Sequence[tuple[Profile, Picks]] = (),
    use_prior: bool = True,
) -> list[LoadModel]:
    """A model for each survey. They share their slopes, which the picks of `earlier` surveys move too."""
    samples = [bushes_and_weights(visits) for visits, _ in surveys]
    own = [(Profile.of(*sample), picks) for sample, (_, picks) in zip(samples, surveys, strict=True)]
    fit = _fit([*own, *earlier], own) if use_prior else Fit()
    return [_model(*sample, *each, fit) for sample, each in zip(samples, own, strict=True)]


def _model(
    bushes: Sequence[SampledBush], weights: Floats, profile: Profile, picks: Picks, fit: Fit
) -> LoadModel:
    loads, picked = profile.loads(bushes, fit.slopes), profile.loads(picks.bushes, fit.slopes)
    mean_load, tilt = float(np.average(loads, weights=weights)), 0.0
    if len(picked) >= MIN_PICKS:
        tilt = find_tilt(pick_sizes(picked, mean_load), pick_sizes(loads, mean_load), weights)
    model = LoadModel(profile, fit.slopes, mean_load, freedom_used=fit.freedom_used, tilt=tilt)
    if fit.covariance is None or not picked.any():
        return model
    apart = np.average(profile.traits(bushes), axis=0, weights=weights * loads) - np.average(
        profile.traits(picks.bushes), axis=0, weights=model.pick_weights(picks.bushes) * picks.places * picked
    )
    return replace(model, slope_sd=math.sqrt(max(float(apart @ fit.covariance @ apart), 0)))


def _fit(known: Sequence[tuple[Profile, Picks]], new: Sequence[tuple[Profile, Picks]]) -> Fit:
    rows = [
        (*traits, math.log(berries / bush.places / profile.seen) - profile.hiding, number)
        for number, (profile, picks) in enumerate(known)
        for bush, berries, traits in zip(
            picks.bushes, picks.berries, profile.traits(picks.bushes), strict=True
        )
        if berries and bush.berries and profile.seen
    ]
    table = np.reshape(rows, (-1, 5))
    expected = np.average(
        [each.prior_slopes for each, _ in new], axis=0, weights=[len(each.bushes) for _, each in new]
    )
    return fit_slopes(table[:, :3], table[:, 3], table[:, 4].tolist(), SURVEY_SD, Slopes(*expected))


@dataclass(frozen=True)
class Measured:
    """What picks say of their surveys."""

    pvrs: list[MeasuredPvr]
    covariances: list[float]
    """As in `Pvr`."""
    scatter: float
    """How far one bush is from its prediction, as a share of the average bush."""


def measure_pvrs(surveys: Sequence[tuple[LoadModel, Picks]]) -> Measured:
    """Each survey's PVR: its picks' weighted total over their prediction, times its own over that seen."""
    if not surveys:
        return Measured([], [], USUAL_SCATTER)
    loads, picked = [], []
    for model, picks in surveys:
        weights = model.pick_weights(picks.bushes)
        loads.append(weights * picks.places * model.loads(picks.bushes))
        picked.append(weights * picks.berries)
    levels = [float(y.sum() / x.sum()) for x, y in zip(loads, picked, strict=True)]
    count, used = sum(map(len, picked)), max(model.freedom_used for model, _ in surveys)
    freedom = count - len(surveys) - used
    predicted = [level * x for level, x in zip(levels, loads, strict=True)]
    if len(surveys) > 1 and freedom < MIN_DEGREES_WITHIN:
        hidden = [x * math.exp(model.profile.hiding) for x, (model, _) in zip(loads, surveys, strict=True)]
        predicted = [x * sum(map(np.sum, picked)) / sum(map(np.sum, hidden)) for x in hidden]
        freedom = count - 1 - used
    misses = [(y - each) / each.mean() for y, each in zip(picked, predicted, strict=True)]
    # As in a ratio of totals, a pick tells more where more berries show.
    fullness = np.array([x.mean() for x in loads]) / np.concatenate(loads).mean()
    scatter = ONE_BUSH_ERROR
    if count > 1:
        freedom = max(freedom, 1)
        scatter = Error(math.sqrt(fullness @ [each @ each for each in misses] / freedom), freedom)
    pvrs = [
        MeasuredPvr(
            level * model.mean_load / model.profile.seen,
            replace(scatter, sd=math.hypot(scatter.sd / math.sqrt(len(y) * full), model.slope_sd)),
            model.profile,
        )
        for (model, _), level, y, full in zip(surveys, levels, picked, fullness, strict=True)
    ]
    covariances = [
        float(miss @ (x / x.mean() - 1)) / max(len(x) - 1, 1) / len(x)
        for miss, x in zip(misses, loads, strict=True)
    ]
    return Measured(pvrs, covariances, scatter.sd)


def plain_model(picks: Picks) -> LoadModel:
    """For picks whose survey is not known: the ratio of their totals."""
    profile = Profile.of(picks.bushes, picks.places)
    return LoadModel(profile, PLAIN_RATIO, profile.seen)


def shared_out(visits: Sequence[Visit], profile: Profile, loads: Floats) -> list[Visit]:
    """The same mean count, shared between the bushes in step with `loads`."""
    bushes, weights = bushes_and_weights(visits)
    counts = loads * profile.seen / np.average(loads, weights=weights)
    changed = (
        replace(bush, berries=count, ripe=count * bush.ripe / (bush.berries or 1))
        for bush, count in zip(bushes, counts.tolist(), strict=True)
    )
    return [replace(visit, bushes=[next(changed) for _ in visit.bushes]) for visit in visits]


def influences(
    bushes: Sequence[SampledBush], weights: Floats, profile: Profile, loads: Floats, own_weight: float
) -> Floats:
    """How each bush moves the estimate, whose sampling error is theirs.

    A survey's own picks scale the predicted loads. A PVR from elsewhere scales the counts and the canopies.
    """
    seen = np.array([bush.berries for bush in bushes]) / profile.seen
    by_transfer = seen + profile.hiding * profile.traits(bushes)[:, 1]
    return np.asarray(
        own_weight * loads / np.average(loads, weights=weights) + (1 - own_weight) * by_transfer
    )
