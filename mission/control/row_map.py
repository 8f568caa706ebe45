"""Which bush of a row is which, so that its photos from both sides carry one number.

GPS may drift by more than a bush between the two passes, so their places can't just be compared. The way back
begins at the bush that the first side ended on, and each bush that is found again measures the drift afresh.
"""

from dataclasses import replace

from mission.control.signals import TrackedBush
from mission.control.state import MappedBush, Mission, State, Visit
from mission.plan.sites import Site

SHIFT_GAIN = 0.6
"""The share of a bush's misfit that is put down to drift, and not to its box."""


def pass_site(state: State, mission: Mission) -> Site:
    """The sample, from the end and the side that the drone is now photographing it from."""
    site = state.site(mission)
    return site.way_back if state.visit.first_side else site


def end_m(visit: Visit, site: Site) -> float:
    """How far along `site` the pass goes. The way back ends at the bush that the first side began with."""
    if not visit.first_side:
        return site.length_m
    return site.on_row(visit.first_side[0].track.place + visit.shift).real + site.geometry.spacing_m / 2


def mapped(visit: Visit, bush: TrackedBush, site: Site) -> MappedBush:
    """The bush with the number and geotag that it had on the first side, or else with new ones."""
    if known := _seen_before(visit, bush, site):
        return MappedBush(known.number, bush, known.geotag)
    number = 1 + max((each.number for each in (*visit.first_side, *visit.passed)), default=0)
    if number == 1 and visit.overhead is not None:
        return MappedBush(number, bush, visit.overhead)
    drift = (visit.shift / site.along).real * site.along
    return MappedBush(number, bush, bush.place + visit.slant_error - drift)


def with_passed(visit: Visit, bush: TrackedBush, site: Site) -> Visit:
    """Put a bush on the map. It keeps the number that its photo was given, wherever its track has moved."""
    shift, entry = visit.shift, (visit.attempt and visit.attempt.mapped) or mapped(visit, bush, site)
    for known in visit.first_side:
        if known.number == entry.number:
            shift += (SHIFT_GAIN if visit.passed else 1) * (bush.place - known.track.place - shift)
    return replace(visit, passed=(*visit.passed, entry._replace(track=bush)), shift=shift)


def _seen_before(visit: Visit, bush: TrackedBush, site: Site) -> MappedBush | None:
    if visit.first_side and not visit.passed:
        return visit.first_side[-1]  # the tracker has followed it over the row

    def misfit_m(known: MappedBush) -> float:
        return abs(((bush.place - visit.shift - known.track.place) / site.along).real)

    taken = {each.number for each in visit.passed}
    nearest = min((each for each in visit.first_side if each.number not in taken), key=misfit_m, default=None)
    return nearest if nearest and misfit_m(nearest) < site.geometry.spacing_m / 2 else None
