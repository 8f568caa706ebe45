import json
import re
import subprocess
import sys

import pytest

from tests.edge.count.cards import BUSH_PX, encoded, picture, save, summary, table

FIELD = ("--area", "4ac", "--bushes", 5000)


@pytest.fixture
def photos(card):
    save(card / "a.jpg", 30, 10)
    save(card / "b.jpg", 45, 15)
    return card


def test_yield_is_pvr_times_one_side_count_times_bushes_over_area(photos, out, edge_count):
    status, printed = edge_count(photos, *FIELD, "--pvr", 3, "--berry-weight", "2g", "--boxes")
    result = summary(out)
    crop = result["yield"]
    assert status == 0
    assert (result["photos"], result["berries"]) == ({"counted": 2, "skipped": 0}, {"green": 75, "blue": 25})
    assert result["pvr"] == {"value": 3, "source": "given"}
    assert (crop["berries_per_bush"], crop["berries_per_acre"]) == pytest.approx((150, 150 * 5000 / 4))
    assert crop["low"] < crop["berries_per_acre"] < crop["high"]
    assert (crop["weight"]["kg"], crop["weight"]["ripe_kg"]) == pytest.approx((1500, 375))
    assert (crop["interval"], crop["random_sample"]) == ("sampling only", False)
    assert "3,310 lb" in printed and "sampling only" in printed and "Not a random sample" in printed
    first = table(out / "photos.csv")[0]
    assert [first[name] for name in ("photo", "status", "green", "blue")] == ["a.jpg", "counted", "30", "10"]
    assert [float(first[f"bush_{edge}"]) for edge in ("x1", "y1", "x2", "y2")] == pytest.approx(
        BUSH_PX, abs=1
    )
    berries = table(out / "berries.csv")
    assert len(berries) == 100
    assert list(berries[0].values())[:7] == ["a.jpg", "green", "0.9", "127.0", "67.0", "134.0", "74.0"]
    assert (
        len(table(out / "bushes.csv"))
        == len(json.loads((out / "bushes.geojson").read_text())["features"])
        == 2
    )


def test_uncalibrated_is_said_first_and_gives_only_a_range(photos, out, edge_count):
    edge_count(photos, *FIELD, "--pvr", 1)
    seen = summary(out)["yield"]
    _, printed = edge_count(photos, *FIELD)
    crop = summary(out)["yield"]
    assert (crop["low"], crop["high"]) == pytest.approx((2.3 * seen["low"], 9 * seen["high"]))
    assert (crop["interval"], crop["calibrated"], crop["weight"]) == ("uncalibrated", False, None)
    assert printed.startswith("Uncalibrated")
    assert not any(row["estimated_berries"] for row in table(out / "bushes.csv"))


def test_no_headline_of_an_uncalibrated_yield_is_a_single_figure(photos, out, edge_count):
    _, printed = edge_count(photos / "a.jpg", *FIELD, "--berry-weight", "2g")
    assert "Yield: 460,000 to 1,800,000 berries;" in printed and "92 to 360 per bush" in printed
    assert "Ripe now: 290 to 3,500 lb; still to come: 1,500 to 6,000." in printed
    page = (out / "report.html").read_text()
    headlines = re.findall(r'<(?:dd|p class="total")>([^<]*)', page)
    assert len(headlines) == 7 and all(" to " in each for each in headlines)
    assert "2.76" not in printed + page


def test_without_a_field_there_are_counts_but_no_yield(photos, out, edge_count):
    status, printed = edge_count(photos)
    assert (status, summary(out)["yield"]) == (0, None)
    assert "--area and --bushes" in printed


@pytest.mark.parametrize(("region", "green"), [("crop", 30), ("filter", 30), ("whole", 37)])
def test_regions(card, out, edge_count, region, green):
    card.mkdir()
    (card / "a.jpg").write_bytes(encoded(picture(30, outside=7)))
    edge_count(card, *FIELD, "--pvr", 3, "--region", region)
    assert summary(out)["berries"]["green"] == green
    assert (summary(out)["yield"] is None) == (region == "whole")


@pytest.mark.parametrize("region", ["crop", "whole"])
def test_a_photo_with_no_bush_is_skipped_and_a_bare_bush_is_zero(photos, out, edge_count, region):
    (photos / "soil.jpg").write_bytes(encoded(picture(0, bush=None)))
    save(photos / "bare.jpg", 0)
    edge_count(photos, "--region", region)
    rows = {row["photo"]: (row["status"], row["reason"], row["green"]) for row in table(out / "photos.csv")}
    assert rows["soil.jpg"] == ("skipped", "no bush found", "")
    assert rows["bare.jpg"] == ("counted", "", "0")


def test_one_photo_has_no_interval(photos, out, edge_count):
    edge_count(photos / "a.jpg", *FIELD, "--pvr", 3)
    assert (summary(out)["yield"]["berries_per_bush"], summary(out)["yield"]["low"]) == (120, None)


def test_only_unreadable_photos_still_give_results(card, out, edge_count):
    card.mkdir()
    (card / "a.jpg").write_bytes(b"")
    assert edge_count(card, *FIELD)[0] == 0
    assert (summary(out)["photos"], summary(out)["yield"]) == ({"counted": 0, "skipped": 1}, None)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--area", "4", "--bushes", 10], '--area is "4" with no unit'),
        (["--area", "4ac"], "go together"),
        (["--area", "0ac", "--bushes", 10], "must be from"),
        (["--area", "4ac", "--bushes", -1], "--bushes is -1"),
        (["--pvr", "nan"], "--pvr is nan"),
        (["--pvr", 3, "--picked", "p.csv"], "give one of them"),
        (["--berry-weight", "1.8kg"], "from 0.1 g to 20 g"),
        (["--field", "absent.toml"], "no such file"),
        (["--calibration", "absent.json"], "no such calibration"),
        (["absent"], "no such folder"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(photos, out, edge_count, arguments, message):
    status, printed = edge_count(photos, *arguments)
    assert status == 2 and message in printed
    assert not out.exists()


def test_help_imports_nothing_heavy():
    code = "import sys, edge.count.cli; print(*{'numpy', 'cv2', 'pydantic', 'jinja2'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_real_photos_give_a_yield_and_the_same_one_with_any_workers(shared, tmp_path):
    command = [sys.executable, "-c", "from edge.count.cli import main; main()", shared / "data/drone-photos"]
    for workers in ("1", "2"):
        options = [*map(str, FIELD), "--pvr", "3", "--workers", workers, "--out", tmp_path / workers]
        subprocess.run(command + options, check=True, timeout=120)
    assert table(tmp_path / "1/photos.csv") == table(tmp_path / "2/photos.csv")
    assert summary(tmp_path / "1")["photos"] == {"counted": 4, "skipped": 0}
    assert 500 < summary(tmp_path / "1")["yield"]["berries_per_bush"] < 5000
