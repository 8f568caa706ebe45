from dataclasses import dataclass

from edge.report.walk import walk_round


@dataclass(frozen=True)
class Named:
    id: str


def test_the_walk_goes_out_by_one_headland_and_back_by_the_other():
    places = {Named("a"): (2, 90.0), Named("b"): (9, 10.0), Named("c"): (5, 80.0), Named("d"): (1, 20.0)}
    walk = walk_round(places, row_length_m=100, row_spacing_m=3)
    assert "".join(bush.id for bush in walk.bushes) == "dbca"
    assert walk.length_m == 20 + (30 + 24) + (90 + 12) + (30 + 9) + (90 + 3)
