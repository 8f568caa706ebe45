"""Bushes that were picked for a calibration, and then flown again."""

from datetime import timedelta

import pytest

from edge.card.record import FlightRecorder
from edge.count.job import count_cards
from edge.count.options import Options
from tests.edge.count.cards import (
    FRAME,
    NOON,
    encoded,
    fly,
    fly_by_hand,
    photo_entry,
    picture,
    save_plan,
    summary,
    survey,
    table,
)

PLAN = survey(cuts_m=range(0, 61, 10))
FULL = dict.fromkeys(range(1, 7), 100)
STRIPPED = FULL | {1: 0, 2: 3, 3: 40}  # the third shows its neighbours' berries


@pytest.fixture
def picked(card, out, tmp_path):
    """Samples 1 to 3 of a first flight are picked, for a PVR of 3."""
    fly(card / "first", PLAN, FULL)
    path = tmp_path / "picked.csv"
    path.write_text("photo,berries\n" + "".join(f"first/photos/{n}-1.jpg,300\n" for n in (1, 2, 3)))
    count_cards([card], out, Options(picked=path))
    return path


def left_out(out):
    return [row["bush"] for row in table(out / "bushes.csv") if "stripped" in row["left_out"]]


@pytest.mark.parametrize("source", ["sheet", "calibration", "calibration with the later card alone"])
def test_they_are_left_out_of_a_later_survey_and_not_asked_for_again(card, out, picked, source):
    fly(card / "later", PLAN, STRIPPED, day=7)
    options = Options(picked=picked) if source == "sheet" else Options(calibration=out / "calibration.json")
    count_cards([card / "later" if "alone" in source else card], out, options)
    result = summary(out)
    assert result["yield"]["berries_per_bush"] == pytest.approx(300)
    assert (result["surveys"][-1]["latest"], left_out(out)) == (True, ["S1", "S2", "S3"])
    assert set() < {row["bush"] for row in table(out / "to-pick.csv")} <= {"S4", "S5", "S6"}


def test_a_sheet_of_names_means_the_survey_before_they_went_bare(card, out, picked):
    fly(card / "later", PLAN, STRIPPED | {3: 100}, day=7)
    picked.write_text("bush,berries\nS1,300\nS2,300\n")
    assert count_cards([card], out, Options(picked=picked)).crop.berries.value == pytest.approx(300 * 600)


@pytest.mark.parametrize(("day", "seen"), [(-7, STRIPPED), (365, STRIPPED), (7, FULL | {1: 90, 2: 115})])
def test_an_earlier_survey_another_season_and_full_neighbours_keep_every_sample(card, out, picked, day, seen):
    fly(card / "other", PLAN, seen, day=day)
    count_cards([card], out, Options(picked=picked))
    assert not left_out(out)


def test_a_survey_of_only_stripped_bushes_leaves_the_earlier_one_standing(card, out, picked):
    picked.write_text("photo,berries\n" + "".join(f"first/photos/{n}-1.jpg,300\n" for n in FULL))
    fly(card / "later", PLAN, dict.fromkeys(FULL, 0), day=7)
    count_cards([card], out, Options(picked=picked))
    assert summary(out)["yield"]["berries_per_bush"] == pytest.approx(300)
    assert "another --seed" in " ".join(summary(out)["notes"])


def test_in_a_row_the_bare_bush_is_found_though_gps_has_drifted(card, out, tmp_path):
    plan = survey(cuts_m=(0, 6, 12), sampling="row")
    for day, drift_m in ((0, 0), (7, 1.2)):
        recorder = FlightRecorder(card / str(day), plan)
        for place in range(12):
            name = recorder.save_photo(f"{place}.jpg", encoded(picture(0 if day and place == 3 else 50)))
            time, position = NOON + timedelta(days=day, seconds=place), FRAME.latlon((place + drift_m, 13.5))
            recorder.add(
                photo_entry(plan, place // 6 + 1, time, bush=place % 6 + 1, file=name, position=position)
            )
    (tmp_path / "picked.csv").write_text("photo,berries\n0/3.jpg,150\n")
    count_cards([card], out, Options(picked=tmp_path / "picked.csv"))
    assert left_out(out) == ["S1-4"] and summary(out)["yield"]["berries_per_bush"] == pytest.approx(150)


def test_a_bush_stripped_between_two_flights_of_one_day_keeps_its_first_count(card, out, tmp_path):
    fly_by_hand(card, PLAN, FULL)
    fly_by_hand(card, PLAN, FULL | {1: 0}, hour=5)
    (tmp_path / "picked.csv").write_text("bush,berries\nS1,300\n")
    options = Options(plan=save_plan(tmp_path / "plan.json", PLAN), picked=tmp_path / "picked.csv")
    results = count_cards([card], out, options)
    assert (results.farm.pvr[0], summary(out)["yield"]["berries_per_bush"]) == pytest.approx((3, 300))
