"""The example farm: 60 acres, five blocks, three cultivars, three cards."""

import json
import math
import re
from pathlib import Path

import pyogrio
import pytest

from edge.common.units import ACRE_M2
from edge.field.file import read_field
from mission.plan.plan import make_plan
from tests.edge.count.cards import fly, summary, table

FIELD = Path(__file__).parents[3] / "examples/farm/field.toml"
CARDS = {"Home": "card 1", "Pond": "card 1", "Long": "card 2", "Corner": "card 3"}
SEEN = {"Home": 100, "Pond": 80, "Long": 120, "Corner": 60}
PVRS = {"Duke": 3, "Bluecrop": 4, "Draper": 2}


def test_the_farm(card, out, tmp_path, edge_count):
    field = read_field(FIELD)
    assert sum(block.area_m2 for block in field.blocks) / ACRE_M2 == pytest.approx(60, abs=0.05)
    survey = make_plan(field, "point", 40).survey
    picked = ["bush,berries"]
    for name, folder in CARDS.items():
        samples = [sample.id for sample in survey.samples if survey.block_of(sample.id).name == name]
        fly(card / folder, survey, dict.fromkeys(samples, SEEN[name]), ripe=0.25)
        typical = SEEN[name] * PVRS[field.block(name).cultivar]
        picked += [f"{samples[0]},{typical + 30}", f"{samples[1]},{typical - 30}"]
    (tmp_path / "picked.csv").write_text("\n".join(picked))

    status, printed = edge_count(*card.iterdir(), "--picked", tmp_path / "picked.csv")

    result = summary(out)
    farm, blocks = result["yield"], {each["block"]: each["yield"] for each in result["surveys"]}
    flown = [field.block(name) for name in CARDS]
    kg = {
        each.name: SEEN[each.name] * PVRS[each.cultivar] * each.bushes * each.berry_weight_kg
        for each in flown
    }
    assert status == 0 and "Missing from the total: Hill" in printed and farm["missing_blocks"] == ["Hill"]
    assert {name: each["weight"]["kg"] for name, each in blocks.items()} == pytest.approx(kg, rel=0.01)
    assert (farm["weight"]["kg"], farm["weight"]["ripe_kg"]) == pytest.approx(
        (sum(kg.values()), sum(kg.values()) / 4), rel=0.01
    )
    assert farm["acres"] == pytest.approx(sum(each.area_m2 for each in flown) / ACRE_M2)
    assert farm["error_shares"]["pvr"] > 0.95 and "more picked bushes" in printed
    # Home and Pond share Duke's four picks, and so its error.
    duke_sds = [
        math.log(blocks[name]["high"] / blocks[name]["berries_per_acre"]) for name in ("Home", "Pond")
    ]
    assert max(duke_sds) < 12.7 * 30 / 270 / 2  # half of what its own two would give either
    assert min(duke_sds) > 3.182 * 30 / math.sqrt(3) / 270  # more than if the blocks were known to be alike
    assert len(json.loads((out / "calibration.json").read_text())["calibrations"]) == 3
    assert {row["card"] for row in table(out / "photos.csv")} == set(CARDS.values())
    # GDAL is what QGIS reads it with.
    layer = pyogrio.read_info(out / "bushes.geojson")
    assert (layer["geometry_type"], layer["crs"], layer["features"]) == (
        "Point",
        "EPSG:4326",
        result["photos"]["counted"],
    )
    assert layer["total_bounds"] == pytest.approx((-74.755, 39.64, -74.755, 39.64), abs=0.006)
    page = (out / "report.html").read_text()
    assert "your own assumptions" in page and "not surveyed" in page
    assert not re.search(r"""src=["']?(?!data:|["'])""", page)
    assert set(re.findall(r"://([^/]+)", page)) == {"www.google.com"}  # links to a map, fetched only on a tap
