"""A bush, made of the photos that show it."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from statistics import fmean

from edge.card.find import printable
from edge.estimate.canopy import Canopy, mean_canopy
from edge.field.frame import LatLon
from edge.field.model import Block
from edge.field.rows import compass, side_of_row
from edge.surveys.views import View
from edge.vision.condition import Condition, typical_condition

BARE_SHARE = 0.25
"""A bush that shows less than this share of the berries that it once did has been stripped."""


@dataclass(frozen=True, eq=False)
class Bush:
    """One sampled unit on one date: a bush, a vine or a length of hedge. It has the mean of its views."""

    id: str
    views: tuple[View, ...]
    date: date | None
    block: Block | None

    @property
    def first(self) -> View:
        """The view that stands for it in lists."""
        return self.views[0]

    @cached_property
    def by_class(self) -> list[float]:
        return [fmean(counts) for counts in zip(*(view.count.by_class for view in self.views), strict=True)]

    @property
    def seen(self) -> float:
        return sum(self.by_class)

    @property
    def clusters(self) -> float | None:
        counts = [view.count.clusters for view in self.views if view.count.clusters is not None]
        return fmean(counts) if counts else None

    @cached_property
    def canopy(self) -> Canopy | None:
        return mean_canopy([view.count.canopy for view in self.views])

    @property
    def sides(self) -> int:
        """How many sides of the row it is known to have been seen from."""
        return max(len({view.photo.entry.side for view in self.views if view.photo.entry}), 1)

    @property
    def condition(self) -> Condition | None:
        """How good its photos are. Those that were counted by hand are not judged."""
        return typical_condition(
            [view.count.condition for view in self.views if not view.correction.hand_counts]
        )

    @property
    def position(self) -> LatLon | None:
        return next((view.position for view in self.views if view.position), None)

    @property
    def flags(self) -> list[str]:
        return sorted({flag for view in self.views for flag in view.flags})

    @property
    def side(self) -> str:
        """The side of the row that it was photographed from, by the compass; empty if unknown."""
        view, photo = self.first, self.first.photo
        if view.plan and view.sample is not None:
            side = photo.entry.side if photo.entry else view.plan.sample(view.sample).side
            return side_of_row(view.plan.block_of(view.sample), side)
        return "" if photo.metadata.yaw_deg is None else compass(photo.metadata.yaw_deg + 180)


def mean_pitch_deg(bushes: Sequence[Bush]) -> float | None:
    pitches_deg = [view.photo.pitch_deg for bush in bushes for view in bush.views]
    known = [pitch_deg for pitch_deg in pitches_deg if pitch_deg is not None]
    return round(fmean(known), 1) if known else None


def bush_id(typed: str) -> str:
    """A planned bush is "S12", or "S12-3" in a row pass. The letter keeps spreadsheets from seeing a date."""
    return re.sub(r"^[Ss]?0*(\d+(-\d+)?)$", r"S\1", typed)


def make_bushes(
    views: Sequence[View], day: date | None, block: Block | None, file_names: Mapping[View, str]
) -> list[Bush]:
    """Join the views of one survey, given in time order. `file_names` name the bushes that follow no plan."""
    names: dict[Hashable, str] = {}
    joined: dict[Hashable, list[View]] = defaultdict(list)
    passed: dict[tuple[int, int], dict[str, int]] = defaultdict(dict)
    for view in views:
        name = ""
        if view.plan and view.sample is not None:
            along_row = passed[id(view.plan), view.sample]
            place = along_row.setdefault(view.same_bush or view.sha256, len(along_row) + 1)
            by_row, entry = view.plan.sampling == "row", view.photo.entry
            number = entry.bush if entry else place if by_row else 1
            name = f"S{view.sample}-{number}" if by_row or number > 1 else f"S{view.sample}"
        name = bush_id(view.correction.bush) if view.correction.bush else name
        # Files that differ only in their ending are one exposure.
        key = (id(view.plan), name.casefold()) if name else view.same_bush or view.file.path.with_suffix("")
        names.setdefault(key, name or file_names[view])
        joined[key].append(view)
    return [Bush(names[key], tuple(own), day, block) for key, own in joined.items()]


def names_from_files(views: Sequence[View]) -> dict[View, str]:
    """For each view with no sample or name, as much of its photo's path as tells it from the others."""
    paths = {
        view: printable(view.file.path.with_suffix("").as_posix())
        for view in views
        if not (view.plan or view.correction.bush)
    }
    endings = {
        path: [path.split("/", cuts)[-1] for cuts in range(path.count("/"), -1, -1)]
        for path in paths.values()
    }
    uses = Counter(ending for own in endings.values() for ending in own)
    return {
        view: next((ending for ending in endings[path] if uses[ending] == 1), path)
        for view, path in paths.items()
    }
