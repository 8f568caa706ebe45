"""The way on foot round the bushes to pick. A row can't be crossed, so it is entered from one of its ends."""

from collections.abc import Mapping
from dataclasses import dataclass

from edge.surveys.bushes import Bush


@dataclass(frozen=True)
class Walk:
    """A round of one block, from the near end of its first row."""

    bushes: list[Bush]
    length_m: float


def walk_round(places: Mapping[Bush, tuple[int, float]], row_length_m: float, row_spacing_m: float) -> Walk:
    """Out along one headland and back along the other. `places` are each bush's row, and metres along it."""
    near = sorted((bush for bush in places if places[bush][1] <= row_length_m / 2), key=places.__getitem__)
    far = sorted(places.keys() - near, key=lambda bush: (-places[bush][0], places[bush][1], bush.id))
    length_m, (row, along_m) = 0.0, (1, 0.0)
    for next_row, next_m in [*map(places.__getitem__, near + far), (1, 0.0)]:
        by_an_end_m = min(along_m + next_m, 2 * row_length_m - along_m - next_m)
        length_m += (
            abs(next_m - along_m) if next_row == row else by_an_end_m + abs(next_row - row) * row_spacing_m
        )
        row, along_m = next_row, next_m
    return Walk(near + far, length_m)
