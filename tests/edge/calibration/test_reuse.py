"""A calibration on another block or date, and new picks that update it."""

import json
from pathlib import Path

import pytest

from edge.calibration import conditions
from edge.calibration.file import read_calibrations
from edge.common.errors import InputError
from edge.common.files import sha256_of
from edge.count.job import count_cards
from edge.count.options import Options
from tests.edge.count.cards import block, fly, save, summary, survey, survey_beside, table

PLAN = survey(block(bushes=100, berry_weight_kg=0.002), cuts_m=range(0, 61, 3))
SEEN = {sample: 80 + 2 * sample for sample in range(1, 21)}


def sheet(path, samples, pvr, folder=""):
    """Picks that scatter by 10 % about that PVR."""
    rows = (f"{folder}{n}-1.jpg,{round(SEEN[n] * pvr * (1.1 if n % 2 else 0.9))}\n" for n in samples)
    path.write_text("photo,berries\n" + "".join(rows))
    return path


@pytest.fixture
def stored(card, tmp_path):
    """Ten picks of a first flight, at a PVR of 3."""
    fly(card / "first", PLAN, SEEN)
    count_cards(
        [card / "first"], tmp_path / "first", Options(picked=sheet(tmp_path / "a.csv", range(6, 16), 3))
    )
    return tmp_path / "first/calibration.json"


@pytest.fixture
def later(card):
    fly(card / "later", survey_beside(PLAN, 9), SEEN, day=7)
    return card / "later"


def test_on_its_own_card_it_has_no_error_of_transfer(card, out, stored):
    count_cards([card / "first"], out, Options(calibration=stored))
    assert summary(out)["yield"] == summary(stored.parent)["yield"]
    assert summary(out)["yield"]["error_shares"]["transfer"] == 0


def test_elsewhere_the_interval_is_wider_and_a_few_picks_are_asked_for(out, stored, later):
    results = count_cards([later], out, Options(calibration=stored))
    assert results.farm.pvr[0] == pytest.approx(3, rel=0.03) and results.crop.berries.margin > 0.2
    assert next(iter(summary(out)["yield"]["error_shares"])) == "transfer"
    page = (out / "report.html").read_text("utf-8")
    assert len(table(out / "to-pick.csv")) == page.count("Berries picked") == 3
    assert "Begin with the 3 in to-pick.csv" in page


def test_as_many_bushes_are_listed_as_the_advice_names(card, out, tmp_path):
    fly(card, PLAN, SEEN)
    results = count_cards([card], out, Options(picked=sheet(tmp_path / "a.csv", (2, 9, 12, 19), 3)))
    advised = max(effort.more_picks for effort in results.farm.efforts)
    assert 10 != advised == len(table(out / "to-pick.csv")) > 0


def test_new_picks_move_it_and_narrow_it_and_the_file_keeps_both(out, stored, later, tmp_path):
    before = count_cards([later], out, Options(calibration=stored)).crop.berries.margin
    options = Options(calibration=stored, picked=sheet(tmp_path / "b.csv", (3, 10, 11, 18), 3.6))
    results = count_cards([later], out, options)
    assert 3.4 < results.farm.pvr[0] < 3.58 and results.crop.berries.margin < 0.65 * before
    assert len(read_calibrations(out / "calibration.json")[0].picks) == 14
    assert count_cards([later], out, Options(calibration=out / "calibration.json")).crop == results.crop
    again = count_cards([later.parent], tmp_path / "again", Options(picked=out / "calibration.json"))
    assert again.farm.pvr[0] == pytest.approx(results.farm.pvr[0], rel=0.01)


def test_updating_a_file_in_place_counts_no_pick_twice_and_forgets_a_removed_row(stored, later, tmp_path):
    for samples in ((3, 10, 18), (3, 10, 18), (3, 10)):
        options = Options(calibration=stored, picked=sheet(tmp_path / "b.csv", samples, 3))
        count_cards([later], stored.parent, options)
        assert len(read_calibrations(stored)[0].picks) == 10 + len(samples)


def test_bushes_that_were_stripped_have_no_part_in_a_later_surveys_model(card, out, stored, tmp_path):
    fly(card / "again", PLAN, SEEN | dict.fromkeys(range(6, 16), 0), day=7)
    options = Options(calibration=stored, picked=sheet(tmp_path / "b.csv", (1, 4, 18), 3))
    results = count_cards([card / "again"], out, options)
    assert results.calibrations[0].surveys[0].model.profile.seen == pytest.approx(101)


def test_a_survey_whose_photos_are_all_too_unlike_gives_no_yield(out, stored, later, monkeypatch):
    monkeypatch.setattr(conditions, "_unlike", lambda survey, _: dict.fromkeys(survey.bushes, "it is soft"))
    results = count_cards([later], out, Options(calibration=stored))
    assert results.crop is None and "it is soft" in summary(out)["notes"][0]


def test_more_picks_of_the_same_survey_join_the_earlier_ones(card, out, stored, tmp_path):
    options = Options(calibration=stored, picked=sheet(tmp_path / "b.csv", (1, 2, 6), 3))
    count_cards([card / "first"], out, options)
    assert summary(out)["surveys"][0]["own_picks"] == 12


def test_one_that_was_counted_otherwise_is_not_updated(out, stored, later, tmp_path):
    stored.write_text(stored.read_text().replace('"backend": "colour"', '"backend": "cuda"'))
    with pytest.raises(InputError, match=r"can't be updated: it was counted on cuda.*recompute it"):
        count_cards([later], out, Options(calibration=stored, picked=sheet(tmp_path / "b.csv", [3], 3)))


@pytest.mark.parametrize("name", ["calibration-1-shipped.json", "calibration-2.json"])
def test_a_released_calibrations_picks_feed_the_model(card, out, tmp_path, name):
    """The picked bushes show few berries, yet hold about as many as each other, so the rest hold no more."""
    stored = json.loads((Path(__file__).parents[1] / "card/stored" / name).read_text())
    picks = stored["calibrations"][0]["picks"]
    picks.append(picks[0] | {"bush": "more", "photos": ["more.jpg"]})  # a model takes three
    for number, pick in enumerate(picks):
        pick["photo_sha256s"] = [sha256_of(save(card / photo, 40 + 15 * number)) for photo in pick["photos"]]
    for number in range(6):
        save(card / f"other-{number}.jpg", 120)
    (tmp_path / name).write_text(json.dumps(stored))
    results = count_cards([card], out, Options(picked=tmp_path / name, area_m2=100.0, bushes=10))
    (calibration,) = read_calibrations(out / "calibration.json")
    assert all(pick.foliage for pick in calibration.picks) and calibration.surveys[0].model.slopes.seen < 0.9
    plain = sum(pick.picked for pick in calibration.picks) / sum(pick.seen for pick in calibration.picks)
    assert results.farm.pvr[0] < 0.95 * plain


def test_ripe_weight_has_its_own_interval_which_sorted_picks_narrow(card, out, tmp_path):
    fly(card, PLAN, SEEN, ripe=0.3)
    spans = []
    for heading in ("berries,note", "berries,ripe"):
        rows = (f"{n},{3 * SEEN[n] + n % 2 * 20},{0.6 * SEEN[n] + n % 3 * 4:.0f}" for n in range(1, 11))
        (tmp_path / "p.csv").write_text("\n".join([f"bush,{heading}", *rows]))
        count_cards([card], out, Options(picked=tmp_path / "p.csv"))
        weight = summary(out)["yield"]["weight"]
        assert weight["ripe_low_kg"] < weight["ripe_kg"] < weight["ripe_high_kg"]
        spans.append(weight["ripe_high_kg"] / weight["ripe_low_kg"])
    assert weight["ripe_kg"] / weight["kg"] == pytest.approx(0.21, abs=0.01)
    assert spans[0] > 2.5 and spans[1] < 1.3
