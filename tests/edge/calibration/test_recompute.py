"""Calibrations that no longer match the way of counting, and making them again."""

import json
import re
import shlex
from pathlib import Path

import pytest

from edge.calibration.file import read_calibrations
from edge.common.errors import InputError
from edge.common.files import sha256_of
from edge.count import cli
from edge.count.job import count_cards
from edge.count.options import Options
from edge.photos.method import Region
from tests.edge.count.cards import block, fly_by_hand, run_command, save, save_plan, summary, survey

FIELD = {"area_m2": 1000.0, "bushes": 100}
STORED = Path(__file__).parents[1] / "card/stored"


@pytest.fixture
def sheet(card, tmp_path):
    """Three bushes, two of them seen from both sides and one with a drawn box."""
    for name, seen in {"a1": 80, "a2": 120, "b1": 40, "b2": 60, "c": 76, "d": 90}.items():
        save(card / f"{name}.jpg", seen)
    (tmp_path / "fix.csv").write_text("photo,x1,y1,x2,y2\nc,120,60,360,88\n")
    (tmp_path / "picked.csv").write_text(
        "bush,photo,berries\na,a1,330\na,a2,330\nb,b1,120\nb,b2,120\n,c,150\n"
    )
    return Options(picked=tmp_path / "picked.csv", overrides=tmp_path / "fix.csv", **FIELD)


def edited(path, **changes):
    stored = json.loads(path.read_text())
    stored["calibrations"] = [each | changes for each in stored["calibrations"]]
    path.with_name("edited one.json").write_text(json.dumps(stored))
    return path.with_name("edited one.json")


def test_it_gives_what_the_sheet_gave(card, out, sheet, tmp_path):
    first = count_cards([card], out, sheet)
    (card / "a2.jpg").rename(card / "renamed.jpg")
    again = count_cards([card], tmp_path / "again", Options(picked=out / "calibration.json", **FIELD))
    assert len(again.bushes) == 4 and again.farm.pvr == first.farm.pvr == (
        pytest.approx(600 / 188, rel=0.01),
        "picked",
    )
    assert again.crop.berries.interval == pytest.approx(first.crop.berries.interval)


def test_a_lost_view_is_named_and_a_lost_bush_is_an_error(card, out, sheet):
    count_cards([card], out, sheet)
    (card / "a2.jpg").unlink()
    options = Options(picked=out / "calibration.json")
    assert "without a2.jpg" in count_cards([card], out.with_name("again"), options).notes[0]
    (card / "a1.jpg").unlink()
    with pytest.raises(InputError, match=r"a1\.jpg is not on these cards"):
        count_cards([card], out, options)


def test_cultivars_and_places_are_kept_without_the_plan(card, out, tmp_path):
    plan = survey(block(cultivar="Duke"), block("Pond", 40, cultivar="Draper"))
    fly_by_hand(card, plan, dict.fromkeys(range(1, 9), 50))
    (tmp_path / "picked.csv").write_text("bush,berries\n1,100\n2,200\n5,400\n")
    count_cards(
        [card], out, Options(plan=save_plan(tmp_path / "plan.json", plan), picked=tmp_path / "picked.csv")
    )
    count_cards([card], tmp_path / "again", Options(picked=out / "calibration.json", region=Region.FILTER))
    first, again = (read_calibrations(folder / "calibration.json") for folder in (out, tmp_path / "again"))
    assert [(each.cultivar, each.picks) for each in again] == [(each.cultivar, each.picks) for each in first]
    assert {each.region for each in again} == {Region.FILTER}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"bush_model": "other"}, "another bush model"),
        ({"counting_revision": 0}, "a release that counts differently"),
        ({"backend": "cuda"}, "counted on cuda"),
        ({"region": "whole"}, "--region whole"),
    ],
)
def test_a_mismatch_is_refused_with_a_command_that_mends_it(
    card, out, sheet, edge_count, monkeypatch, capsys, change, cause
):
    pvr = count_cards([card], out, sheet).farm.pvr[0]
    status, printed = edge_count(card, "--calibration", edited(out / "calibration.json", **change))
    assert status == 2 and cause in printed
    command, made = re.search(r"`edge-count (.*)`, and then use (.*)\.\n", printed).groups()
    assert run_command(cli.main, monkeypatch, capsys, *shlex.split(command))[0] == 0
    assert edge_count(card, "--calibration", made, "--overrides", sheet.overrides)[0] == 0
    assert summary(out)["pvr"]["value"] == pytest.approx(pvr, rel=0.003)


@pytest.mark.parametrize("name", ["calibration-1-shipped.json", "calibration-2.json"])
def test_released_calibrations_are_recomputed_from_their_cards(card, out, tmp_path, name):
    stored = json.loads((STORED / name).read_text())
    picks = stored["calibrations"][0]["picks"]
    for pick in picks:
        pick["photo_sha256s"] = [sha256_of(save(card / photo, 50)) for photo in pick["photos"]]
    (tmp_path / name).write_text(json.dumps(stored))
    with pytest.raises(InputError, match=f"recompute it with `edge-count CARD --picked {tmp_path / name}"):
        count_cards([card], out, Options(calibration=tmp_path / name))
    pvr = count_cards([card], out, Options(picked=tmp_path / name)).farm.pvr[0]
    assert pvr == sum(pick["picked"] for pick in picks) / (50 * len(picks))
    assert count_cards([card], out, Options(calibration=out / "calibration.json")).farm.pvr[0] == pvr
