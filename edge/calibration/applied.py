"""A calibration applied to one survey: its PVR there, and how the crop is shared between its bushes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from edge.calibration.calibration import Calibration
from edge.estimate.assisted import influences, shared_out
from edge.estimate.load import PLAIN_RATIO, Profile
from edge.estimate.pvr import Pvr
from edge.estimate.sampling import Visit, berries_per_bush, bushes_and_weights, ripe_share
from edge.estimate.transfer import transferred
from edge.estimate.uncertain import Estimate
from edge.surveys.survey import BlockSurvey


@dataclass(frozen=True)
class Applied:
    """What a survey's bushes hold."""

    pvr: Pvr
    berries_per_bush: Estimate
    ripe_share: Estimate
    berries_by_photo: Mapping[str, float]
    """Each bush's own, under the SHA-256 of its first photo."""
    own_picks: int = 0
    """How many of the calibration's picks are from this survey."""


def apply_calibration(calibration: Calibration, survey: BlockSurvey, visits: Sequence[Visit]) -> Applied:
    """Some of the survey's bushes must show berries."""
    bushes, weights = bushes_and_weights(visits)
    profile, name, source = Profile.of(bushes, weights), survey.block.name, calibration.name
    own, measured = calibration.index_of(survey), list(calibration.measured_pvrs)
    models = [model for model, _ in calibration.picks_by_survey]
    if own is None:
        loads, covariance = profile.loads(bushes, models[0].slopes if models else PLAIN_RATIO), 0.0
    else:
        # Bushes may have been added to the survey or left out of it since the calibration was made.
        model = models[own]
        loads, covariance = model.loads(bushes), calibration.measured.covariances[own]
        growth = (weights @ loads / weights.sum() / profile.seen) / (model.mean_load / model.profile.seen)
        measured[own] = replace(measured[own], value=measured[own].value * float(growth), profile=profile)
    ratio, own_weight = transferred(measured, profile, own, source, f"{name} {survey.date}")
    pvr = Pvr(ratio, own_weight * covariance)

    by_load = shared_out(visits, profile, loads)
    by_influence = shared_out(visits, profile, influences(bushes, weights, profile, loads, own_weight))
    own_picks = [] if own is None else calibration.picks_of(own)
    is_sorted_here = any(pick in own_picks for pick in calibration.sorted_picks)
    reused_on = name if calibration.sorted_picks and not is_sorted_here else None
    return Applied(
        pvr,
        berries_per_bush(by_influence, pvr, name),
        calibration.ripe_correction.share(ripe_share(by_load, name), source, reused_on),
        berries_by_photo(by_load, pvr),
        len(own_picks),
    )


def berries_by_photo(visits: Sequence[Visit], pvr: Pvr) -> dict[str, float]:
    return {
        bush.name: bush.berries * bush.places * pvr.ratio.value for visit in visits for bush in visit.bushes
    }
