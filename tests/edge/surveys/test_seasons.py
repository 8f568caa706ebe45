"""Several flights of one block: which are pooled, and which one gives the answer."""

from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pytest
import shapely

from edge.card.record import FlightRecorder, RowsMeasured, SampleEnded
from edge.common.errors import InputError
from edge.count.job import count_cards
from edge.count.options import Options
from edge.field.outline import Outline
from tests.edge.count.cards import (
    FRAME,
    NOON,
    block,
    encoded,
    fly,
    fly_by_hand,
    photo_entry,
    picture,
    save,
    save_plan,
    summary,
    survey,
    survey_beside,
    table,
)

SEEN = {1: 10, 2: 20, 3: 30, 4: 60}
TWELVE = range(0, 61, 5)


@pytest.fixture
def count(card, out):
    """The summary, with a PVR of 1."""

    def run(**options):
        count_cards([card], out, Options(pvr=1, **options))
        return summary(out)

    return run


def per_bush(result):
    return pytest.approx(result["yield"]["berries_per_bush"], rel=1e-4)


def notes(result):
    return " ".join(result["notes"])


def part_of_block(start_m, end_m):
    outline = Outline.of(shapely.box(start_m, 0, end_m, 30), FRAME)
    return replace(block(), outline=outline, area_m2=30.0 * (end_m - start_m))


def field_file(path):
    corners = [list(corner) for corner in block().outline.parts[0][0]]
    path.write_text(f'row_spacing = "3 m"\nbush_spacing = "1 m"\nrow_bearing = "0 deg"\nboundary = {corners}')
    return path


@pytest.mark.parametrize("later", [{2: 200}, {1: 200, 2: 200}])
def test_a_few_later_samples_do_not_replace_a_survey(card, count, later):
    fly(card / "first", survey(), SEEN)
    fly(card / "later", survey(), later, day=1)
    result = count()
    assert per_bush(result) == 30 and [each["latest"] for each in result["surveys"]] == [True, False]
    assert f"2026-06-21 is not used: it covers only {len(later) * 25}% of the block" in notes(result)


def test_nor_does_one_photo_with_no_plan_but_a_smaller_survey_does(card, count):
    for number in range(6):
        save(card / f"{number}.jpg", 10, time=datetime(2026, 7, 1, 11))
    save(card / "stray.jpg", 90, time=datetime(2031, 1, 1))
    save(card / "next day.jpg", 90, time=datetime(2026, 7, 2, 11))
    field = {"area_m2": 1000, "bushes": 100}
    assert per_bush(count(**field)) == 10 and "has only 1 sample" in notes(count(**field))
    for number in range(3):
        save(card / f"later {number}.jpg", 20, time=datetime(2026, 7, 9, 11))
    assert per_bush(count(**field)) == 20


def test_last_seasons_blocks_are_not_in_this_seasons_total(card, count):
    plan = survey(block(), block("Pond", 40))
    fly(card / "2026", plan, dict.fromkeys(range(1, 9), 10))
    fly(card / "2027", plan, SEEN, day=365)
    result = count()
    assert (per_bush(result), result["yield"]["missing_blocks"]) == (30, ["Pond"])


def test_a_later_plan_of_half_the_block_leaves_the_rest_in_the_total(card, count):
    fly(card / "whole", survey(), SEEN)
    fly(card / "half", survey(part_of_block(0, 30), cuts_m=(0, 15, 30)), {1: 100, 2: 120}, day=7)
    result = count()
    assert result["yield"]["berries"] == pytest.approx(300 * 110 + 300 * 45, rel=1e-4)
    assert [each["block"] for each in result["surveys"] if each["latest"]] == ["North", "North (rest)"]


def test_a_strip_that_a_later_plan_cuts_off_is_named(card, count):
    fly(card / "whole", survey(), SEEN)
    fly(card / "most", survey(part_of_block(0, 54), cuts_m=(0, 27, 54)), {1: 100, 2: 120}, day=7)
    assert "leaves out 10% of North" in notes(count())


def test_a_plan_of_half_the_field_files_block_covers_half(card, count, tmp_path):
    fly(card / "whole", survey(), SEEN)
    fly(card / "half", survey(part_of_block(0, 30), cuts_m=(0, 15, 30)), {1: 100, 2: 120}, day=7)
    result = count(field=field_file(tmp_path / "field.toml"))
    assert per_bush(result) == 30 and "covers only 50%" in notes(result)


def test_two_plans_flown_on_one_day_are_pooled_bush_for_bush(card, count):
    fly(card / "a", survey(), SEEN)
    fly(card / "b", survey_beside(survey(cuts_m=(0, 30, 60)), 6), {1: 60, 2: 120})
    result = count()
    (pooled,) = result["surveys"]
    assert (per_bush(result), pooled["samples"], pooled["coverage"]) == ((120 + 180) / 6, 6, 1)


@pytest.mark.parametrize("day", [0, 1])
def test_plans_of_two_halves_are_pooled_by_their_areas(card, count, tmp_path, day):
    fly(card / "a", survey(part_of_block(0, 30), cuts_m=(0, 10, 20, 30)), {1: 10, 2: 10, 3: 10})
    fly(card / "b", survey(part_of_block(30, 60), cuts_m=(30, 45, 60)), {1: 50, 2: 50}, day=day)
    result = count(field=field_file(tmp_path / "field.toml"))
    assert per_bush(result) == 30 and result["surveys"][0]["coverage"] == pytest.approx(1)


def test_a_row_plan_and_a_point_plan_weigh_alike(card, count):
    fly(card / "a", survey(cuts_m=(0, 30, 60)), {1: 10, 2: 10})
    rows = survey(cuts_m=(0, 3, 6, 60), sampling="row")
    fly(card / "b", rows, {1: [50] * 3, 2: [50] * 3})
    # In the first 6 m, the point plan has a tenth of the row plan's samples to a square metre.
    by_row, by_point = 2 / (1 / 90 + 1 / 900), 2 * 900
    assert per_bush(count()) == (50 * by_row + 10 * by_point) / (by_row + by_point)


def test_another_plan_the_next_day_is_another_survey(card, count):
    fly(card / "a", survey(), SEEN)
    fly(card / "b", survey_beside(survey(), 6), dict.fromkeys(SEEN, 70), day=1)
    assert [each["seen_per_bush"] for each in count()["surveys"]] == pytest.approx([30, 70])


@pytest.mark.parametrize(("day", "means"), [(7, [30, 70]), (0, [50])])
def test_each_photo_goes_to_the_plan_that_it_follows(card, out, tmp_path, edge_count, day, means):
    first, second = survey(), survey_beside(survey(), 6)  # near enough for each to match the other's photos
    fly_by_hand(card, first, SEEN)
    fly_by_hand(card, second, dict.fromkeys(SEEN, 70), day=day, hour=2)
    plans = save_plan(tmp_path / "a.json", first), save_plan(tmp_path / "b.json", second)
    assert edge_count(card, "--pvr", 1, "--plan", plans[0], "--plan", plans[1])[0] == 0
    assert [each["seen_per_bush"] for each in summary(out)["surveys"]] == pytest.approx(means)
    assert sorted(row["row"] for row in table(out / "bushes.csv")) == ["5"] * 4 + ["7"] * 4


def test_a_sample_number_with_no_gps_needs_one_plan(card, count, tmp_path):
    save(card / "a.jpg", 10)
    (tmp_path / "fix.csv").write_text("photo,bush\na.jpg,1\n")
    plans = [save_plan(tmp_path / f"{n}.json", survey_beside(survey(), n)) for n in (0, 6)]
    with pytest.raises(InputError, match="which plan"):
        count(plan=plans, overrides=tmp_path / "fix.csv")


def fly_with_misses(folder, seen, day=0):
    recorder = fly(folder, survey(cuts_m=TWELVE), seen, day)
    for sample in set(range(1, 13)) - seen.keys():
        recorder.add(SampleEnded(sample=sample, time=NOON + timedelta(days=day), outcome="no bush"))


def test_the_interval_rests_on_the_bushes_seen(card, count, out):
    seen = {sample: 10 * sample for sample in (1, 2, 4, 5, 7, 8, 10, 11)}
    fly(card, survey(cuts_m=TWELVE), seen)
    without_the_misses = count()["yield"]
    fly_with_misses(card, {})
    result = count()
    assert (result["yield"]["low"], result["yield"]["high"]) == (
        without_the_misses["low"],
        without_the_misses["high"],
    )
    assert "4 of 12 samples found none, so the estimate rests on 8 samples" in notes(result)


@pytest.mark.parametrize("seen", [{1: 10, 5: 20, 9: 30}, {}])
def test_a_flight_that_mostly_finds_no_bush_gives_no_yield(card, out, edge_count, seen):
    fly_with_misses(card, seen)
    status, printed = edge_count(card, "--pvr", 3)
    assert (status, summary(out)["yield"]) == (0, None)
    assert printed.startswith(f"No yield: {12 - len(seen)} of 12 samples found no bush")


def test_such_a_flight_leaves_the_earlier_survey_standing(card, count):
    fly(card / "first", survey(), SEEN)
    fly_with_misses(card / "later", {1: 200, 2: 200}, day=7)
    result = count()
    assert per_bush(result) == 30 and "is not used: 10 of 12 samples found no bush" in notes(result)


def test_a_pilots_flight_whose_photos_are_mostly_skipped_gives_no_yield(card, count, tmp_path):
    fly_by_hand(card, survey(), {1: 10})
    for sample in (2, 3, 4):
        tags = {"time": datetime(2026, 6, 20, 10), "position": survey().sample(sample).point}
        (card / f"{sample}.jpg").write_bytes(encoded(picture(0, bush=None), **tags))
    result = count(plan=save_plan(tmp_path / "plan.json", survey()))
    assert result["yield"] is None and "3 of 4 samples have no photo that could be counted" in notes(result)


@pytest.mark.parametrize(("pause_s", "drift_m"), [(600, 0), (600, 0.9), (600, -0.9), (0, 0), (86_400, 0)])
def test_a_row_that_is_flown_again_counts_each_bush_once(card, count, pause_s, drift_m):
    plan, loads = survey(cuts_m=(0, 6, 12), sampling="row"), [100, 100, 100, 10, 10, 10]
    fly(card, plan, {1: [40] * 6})
    recorder = FlightRecorder(card, plan)
    for number, place in enumerate([0, 1, 2, *range(6)], 1):
        again = number > 3
        time = NOON + timedelta(seconds=60 + 2 * number + pause_s * again)
        position = FRAME.latlon((6.5 + place + drift_m * again, 13.5))
        name = recorder.save_photo("2.jpg", encoded(picture(loads[place])))
        recorder.add(photo_entry(plan, 2, time, bush=number, file=name, position=position))
    recorder.add(SampleEnded(sample=2, time=time, outcome="captured"))
    (only,) = count()["surveys"]
    assert (only["bushes_counted"], only["seen_per_bush"]) == (12, pytest.approx((40 + 55) / 2, rel=1e-4))


@pytest.mark.parametrize("interrupted", [False, True])
def test_two_sides_make_one_bush_and_one_seen_only_on_the_way_back_weighs_as_much(card, count, interrupted):
    plan = replace(survey(cuts_m=(0, 6, 12), sampling="row"), both_sides=True)
    fly(card, plan, {1: [40] * 6})
    recorder, time = FlightRecorder(card, plan), NOON + timedelta(minutes=1)
    out = [(number, place, "right", 20) for number, place in enumerate([0, 1, 3, 4, 5], 1)]
    back = [(number, 5 - turn, "left", 60) for turn, number in enumerate([5, 4, 3, 6, 2, 1])]
    for attempt in range(1 + interrupted):
        for number, place, side, berries in out + (back if attempt == interrupted else back[:4]):
            time += timedelta(seconds=1)
            name = recorder.save_photo("2.jpg", encoded(picture(berries)))
            facts = {
                "bush": 6 * attempt + number,
                "side": side,
                "position": FRAME.latlon((6.5 + place, 13.5)),
            }
            recorder.add(photo_entry(plan, 2, time, file=name, **facts))
        time += timedelta(minutes=10 * (attempt < interrupted))
    recorder.add(SampleEnded(sample=2, time=time, outcome="captured"))
    (only,) = count()["surveys"]
    assert (only["bushes_counted"], only["seen_per_bush"]) == (
        12,
        pytest.approx((11 * 40 + 60) / 12, rel=1e-4),
    )


@pytest.mark.parametrize("places", [[0, 1, 2, 3, 4, 5], [0, 1, 2, 1, 2, 3, 4, 5]])
def test_a_pilot_may_take_up_a_row_again_at_any_bush(card, count, tmp_path, places):
    for number, place in enumerate(places):
        time = datetime(2026, 6, 20, 9) + timedelta(seconds=5 * number + 600 * (number > 2))
        save(card / f"{number}.jpg", 10 * place, time=time, position=FRAME.latlon((0.5 + place, 11.5)))
    result = count(plan=save_plan(tmp_path / "plan.json", survey(cuts_m=(0, 6), sampling="row")))
    assert (per_bush(result), result["surveys"][0]["bushes_counted"]) == (25, 6)


def test_a_pilots_bush_is_placed_where_the_sheet_has_it(card, count, out, tmp_path):
    fly_by_hand(card, survey(), SEEN)
    for plan in (save_plan(tmp_path / "plan.json", survey()), None):
        count(plan=plan, field=field_file(tmp_path / "field.toml"))
        for name in ("to-pick.csv", "bushes.csv"):
            rows = table(out / name)
            assert [(row["row"], row["along_row_m"]) for row in rows] == [
                ("5", f"{7.5 + 15 * n}") for n in range(4)
            ]
            positions = [(float(row["latitude"]), float(row["longitude"])) for row in rows]
            assert np.allclose(FRAME.ne_from_latlon(positions)[:, 1], 13.5, atol=0.05)


def test_a_camera_with_no_heading_gives_no_row(card, count, out, tmp_path):
    save(card / "a.jpg", 10, position=FRAME.latlon((30, 11.5)))
    count(field=field_file(tmp_path / "field.toml"))
    assert [(row["row"], row["block"] != "") for row in table(out / "to-pick.csv")] == [("", True)]


def test_a_spacing_measured_from_the_air_gives_the_bush_count(card, count, out):
    recorder = fly(card, survey(), SEEN)
    recorder.add(RowsMeasured(sample=1, time=NOON, row_spacing_m=4.0, used=("row_spacing_m",)))
    result = count()
    assert result["yield"]["bushes"] == 450 and "row_spacing is 4 m, not 3" in notes(result)
    assert table(out / "bushes.csv")[0]["row"] == "4"


@pytest.mark.parametrize("seen", [{}, SEEN])
def test_a_block_that_the_flight_gave_up_has_no_yield_and_says_why(card, out, edge_count, seen):
    fly(card, survey(), seen).add(RowsMeasured(sample=1, time=NOON, problem="Rows run at 90 deg"))
    status, printed = edge_count(card, "--pvr", 3)
    assert (status, summary(out)["yield"]) == (0, None) and printed.startswith(
        "No yield: Rows run at 90 deg."
    )
