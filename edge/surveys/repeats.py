"""Photos that must not count, because their bush was photographed twice in one survey."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from edge.field.geometry import GPS_ERROR_M
from edge.field.survey import Survey
from edge.surveys.bushes import BARE_SHARE, Bush
from edge.surveys.views import View

TIME_TO_STRIP = timedelta(minutes=20)
MAX_PAUSE_S = 45
"""A longer wait between two photos may be a new attempt. Changing a battery takes far longer."""


def emptied_since(views: Sequence[View]) -> list[View]:
    """Later views of a point sample whose bush has been stripped since its first.

    `views` are in time order.
    """
    firsts: dict[tuple[int, int | None], View] = {}
    emptied = []
    for view in views:
        if view.plan and view.plan.sampling == "point" and view.photo.time:
            first = firsts.setdefault((id(view.plan), view.sample), view)
            had_time = view.photo.time - (first.photo.time or view.photo.time) >= TIME_TO_STRIP
            if had_time and view.seen < BARE_SHARE * first.seen:
                emptied.append(view)
    return emptied


def flown_again(bushes: Sequence[Bush], spacing_m: float) -> list[Bush]:
    """The bushes of earlier attempts at a row pass that a later attempt covers.

    `bushes` are in time order.
    """
    passes: dict[tuple[int, int], list[Bush]] = defaultdict(list)
    for bush in bushes:
        view = bush.first
        if view.plan and view.sample is not None and view.plan.sampling == "row" and bush.position:
            passes[id(view.plan), view.sample].append(bush)
    return [bush for own in passes.values() for bush in _repeats(own, spacing_m)]


def _repeats(bushes: Sequence[Bush], spacing_m: float) -> list[Bush]:
    plan, sample = bushes[0].first.plan, bushes[0].first.sample
    assert plan and sample is not None
    along_m = _metres_along(bushes, plan, sample)
    attempts, repeats = _attempts(bushes, along_m, spacing_m), set[Bush]()
    for number, later in enumerate(attempts):
        first_m, last_m = min(map(along_m.__getitem__, later)), max(map(along_m.__getitem__, later))
        for earlier in attempts[:number]:
            beyond_m = {bush: max(first_m - along_m[bush], along_m[bush] - last_m) for bush in earlier}
            if min(beyond_m.values()) < spacing_m / 2:
                # edge-fly starts the pass afresh, though GPS may have drifted. A pilot may carry on from any
                # bush.
                reach_m = GPS_ERROR_M if later[0].first.photo.entry else spacing_m / 2
                repeats |= {bush for bush in earlier if beyond_m[bush] < reach_m}
    return [bush for bush in bushes if bush in repeats]


def _found_on_the_way_back(bush: Bush) -> bool:
    """Whether its only photos are from the second side of its row."""
    plan, entry = bush.first.plan, bush.first.photo.entry
    return bool(plan and entry and plan.both_sides and entry.side != plan.sample(entry.sample).side)


def _metres_along(bushes: Sequence[Bush], plan: Survey, sample_id: int) -> dict[Bush, float]:
    sample = plan.sample(sample_id)
    positions = [
        sample.point,
        sample.end or sample.point,
        *(bush.position or sample.point for bush in bushes),
    ]
    start, end, *places = (complex(*ne_m) for ne_m in plan.field.frame.ne_from_latlon(positions))
    along = (end - start) / abs(end - start) if end != start else 1
    return {bush: ((place - start) / along).real for bush, place in zip(bushes, places, strict=True)}


def _attempts(bushes: Sequence[Bush], along_m: dict[Bush, float], spacing_m: float) -> list[list[Bush]]:
    """A new attempt follows a pause, or a jump back to a bush that has been passed."""

    def time(bush: Bush) -> datetime:
        return bush.first.photo.time or datetime.min

    attempts = [[bushes[0]]]
    for bush in bushes[1:]:
        if _found_on_the_way_back(bush):
            attempts[-1].append(bush)
            continue
        so_far = attempts[-1]
        paused = (time(bush) - time(so_far[-1])).total_seconds() > MAX_PAUSE_S
        travelled_m, step_m = along_m[so_far[-1]] - along_m[so_far[0]], along_m[bush] - along_m[so_far[-1]]
        if paused or (travelled_m * step_m < 0 and min(abs(travelled_m), abs(step_m)) > 1.5 * spacing_m):
            attempts.append([])
        attempts[-1].append(bush)
    return attempts
