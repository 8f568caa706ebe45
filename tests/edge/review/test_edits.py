import shutil
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest

from edge.calibration.file import read_calibrations
from edge.common.errors import InputError
from edge.count.job import count_cards
from edge.count.options import Options
from edge.photos import counter
from edge.photos.blueberry import BLUEBERRY
from edge.photos.method import Region
from tests.edge.count.cards import encoded, fly, fly_by_hand, picture, save, save_plan, survey, table
from tests.edge.review.client import FIELD, Client, Refused

TOP_ROW_PX = [120, 60, 360, 76]
"""A box round the first row of drawn berries, which has 19."""


def test_each_edit_moves_the_forecast_as_the_command_would_and_can_be_undone(review, photos, out):
    page = review()
    page.pick("a.jpg", berries="80")
    assert page.berries == 4 * 40 * 100
    page.edit("box", "c.jpg", box_px=TOP_ROW_PX)
    assert page.bushes == {"a": 20, "b": 40, "c": 19}
    page.edit("join", "b.jpg", other=page.id("c.jpg"))
    assert page.berries == 4 * (20 + 29.5) / 2 * 100
    page.edit("leave-out", "b.jpg", reason=" =hail\n damage")
    assert page.photo("b.jpg")["reason"] == "excluded in overrides: =hail damage"
    assert page.berries == 4 * 19.5 * 100
    assert table(out / "overrides.csv")[1]["exclude"] == "'=hail damage"
    page.assert_the_command_agrees([photos], **FIELD)

    sheets = {path: path.read_bytes() for path in (out / "overrides.csv", out / "picked.csv")}
    for _ in range(4):
        page.send("undo")
    assert page.bushes == {"a": 20, "b": 40, "c": 60} and not page.results.crop.calibrated
    assert not any(path.exists() for path in (*sheets, out / "calibration.json"))
    for _ in range(4):
        page.send("redo")
    assert {path: path.read_bytes() for path in sheets} == sheets and page.berries == 7800


def test_only_what_changed_is_counted_again(review, monkeypatch):
    page, counted, count_photo = review(), [], counter.count_photo
    monkeypatch.setattr(counter, "count_photo", lambda *given: counted.append(1) or count_photo(*given))
    page.edit("box", "c.jpg", box_px=TOP_ROW_PX)
    page.edit("leave-out", "a.jpg")
    page.edit("put-back", "a.jpg")
    page.edit("box", "c.jpg", box_px=None)
    assert len(counted) == 1 and page.bushes == {"a": 20, "b": 40, "c": 60}
    assert table(page.review.out / "overrides.csv") == []


def test_doubtful_photos_come_first_and_a_skipped_one_counts_once_it_has_a_box(photos, review):
    (photos / "lost.jpg").write_bytes(encoded(picture(19, bush=None)))
    (photos / "edge.jpg").write_bytes(encoded(picture(30, bush=(0, 60, 300, 320))))
    (photos / "broken.jpg").write_bytes(b"not a picture")
    page = review()
    listed = page.state["results"]["photos"]
    assert [each["name"] for each in listed] == [
        "lost.jpg",
        "edge.jpg",
        "a.jpg",
        "b.jpg",
        "c.jpg",
        "broken.jpg",
    ]
    assert ["doubtful" in each["tags"] for each in listed] == [True, True, False, False, False, False]
    assert page.photo("lost.jpg")["canBeBoxed"] and not page.photo("broken.jpg")["canBeBoxed"]
    page.edit("box", "lost.jpg", box_px=[-50, 0, 9000, 300.4])
    assert page.bushes["lost"] == 19 and page.photo("lost.jpg")["boxPx"] == [0, 0, 480, 300]


def test_a_copy_never_takes_the_place_of_its_original_or_counts_beside_it(photos, review):
    shutil.copy(photos / "a.jpg", photos / "a (1).jpg")
    image = picture(80)
    (photos / "d.jpg").write_bytes(encoded(image))
    (photos / "d-dark.jpg").write_bytes(encoded((0.93 * image).astype("uint8")))
    page = review()
    assert page.photo("d-dark.jpg")["copyOf"]["name"] == "d.jpg"
    page.edit("separate", "d-dark.jpg")
    assert page.bushes.keys() == {"a", "b", "c", "d", "d-dark"}
    page.send("undo")
    page.edit("leave-out", "a.jpg")
    page.edit("join", "c.jpg", other=page.id("d.jpg"))
    assert page.bushes == {"b": 40, "c": 70}
    page.edit("separate", "c.jpg")
    assert sorted(page.bushes.values()) == [40, 60, 80]
    page.assert_the_command_agrees([photos], **FIELD)


@pytest.mark.parametrize("by_hand", [False, True])
def test_joined_and_separated_views_stay_in_their_plan(card, out, tmp_path, by_hand):
    plan, seen = survey(), {1: 20, 2: 40, 3: 60, 4: 80}
    (fly_by_hand if by_hand else fly)(card, plan, seen)
    options = {"pvr": 2, "plan": save_plan(tmp_path / "plan.json", plan) if by_hand else None}
    count_cards([card], out, Options(**options))
    page = Client(out)
    first, second = (bush.first.file.name for bush in page.results.bushes[:2])
    page.edit("join", first, other=page.id(second))
    assert page.bushes == {"S1": 30, "S3": 60, "S4": 80}
    page.edit("separate", second)
    assert sorted(page.bushes.values()) == [20, 40, 60, 80] and not page.results.surveys.left_out
    page.assert_the_command_agrees([card], **options)


def test_photos_of_the_same_name_are_told_apart_and_those_of_two_dates_are_not_joined(tmp_path, out, drawn):
    cards = [tmp_path / "june/DCIM", tmp_path / "july/DCIM"]
    for day, card in enumerate(cards):
        fly_by_hand(card, survey(), {1: 20 + day}, day=20 * day)
        next(card.iterdir()).rename(card / "a.jpg")
    count_cards(cards, out, Options(**FIELD))
    page = Client(out)
    june, july = (each["id"] for each in page.state["results"]["photos"])
    with pytest.raises(Refused, match="photographed on different dates"):
        page.send("edits/join", photo=june, other=july)
    assert not (out / "overrides.csv").exists()
    page.send("edits/leave-out", photo=july)
    assert [*page.bushes.values()] == [20] and table(out / "overrides.csv")[0]["card"] == "july/DCIM"


def test_the_users_own_sheets_are_the_ones_edited(review, photos, tmp_path):
    overrides, picked = tmp_path / "fixes.csv", tmp_path / "picks.xlsx"
    overrides.write_bytes("File name;Skip;Note\r\nA;grêle;vu\r\nb;;à voir\r\na.jpg;yes;\r\n".encode("cp1252"))
    book = openpyxl.Workbook()
    for row in (
        ["Bush", "Ripe", "Green", "Pink", "Crew"],
        ["b", 50, 60, 10, "Ana"],
        ["c", *[None] * 3, "Jo"],
    ):
        book.active.append(row)
    book.save(picked)
    page = review(overrides=overrides, picked=picked)
    assert page.photo("b.jpg")["bush"]["pickForm"]["labels"]["pink"] == "Pink"
    page.edit("put-back", "a.jpg")
    page.pick("b.jpg", blue="90")
    page.pick("c.jpg", blue="100", green="140")
    assert overrides.read_bytes() == "File name;Skip;Note\r\nA;;vu\r\nb;;à voir\r\n".encode("cp1252")
    assert [*openpyxl.load_workbook(picked).active.values][1:] == [
        ("b", 90, 60, 10, "Ana"),
        ("c", 100, 140, None, "Jo"),
    ]
    assert page.berries == 4 * 40 * 100
    page.assert_the_command_agrees([photos], overrides=overrides, picked=picked, **FIELD)


def test_copies_of_our_own_tables_take_edits(review, photos, out, tmp_path):
    review()
    shutil.copy(out / "photos.csv", out / "overrides.csv")
    shutil.copy(out / "bushes.csv", out / "picked.csv")
    page = Client(out)
    page.edit("box", "c.jpg", box_px=TOP_ROW_PX)
    page.pick("a.jpg", blue="30", green="50")
    assert page.bushes["c"] == 19 and page.results.farm.pvr == (4, "picked")


def test_later_pickings_add_up_and_can_be_removed(review):
    page = review()
    page.pick("a.jpg", berries="50")
    page.pick("a.jpg", 1, berries="50")
    page.pick("a.jpg", 2, weight="40 g", berry_weight="2 g")
    assert page.photo("a.jpg")["bush"]["picked"] == 120
    page.pick("a.jpg", 1, berries="")
    assert page.photo("a.jpg")["bush"]["picked"] == 70
    page.pick("a.jpg", 1, weight="")
    page.pick("a.jpg", 0, berries="")
    assert not page.results.crop.calibrated


@pytest.mark.parametrize(
    ("kind", "photo", "fields", "message"),
    [
        ("pick", "b.jpg", {"picking": 0, "cells": {"berries": "lots"}}, "write a number"),
        ("pick", "b.jpg", {"picking": 0, "cells": {"weight": "3 kg"}}, "needs the weight of one berry"),
        ("pick", "b.jpg", {"picking": 0, "cells": {"berries": "1600"}}, "far apart"),
        ("pick", "b.jpg", {"picking": 0, "cells": {"berries": " "}}, "Enter the berries"),
        ("pick", "b.jpg", {"picking": 0, "cells": {"photo": "c.jpg"}}, "no such row or column"),
        ("box", "b.jpg", {"box_px": [300, 300, 100, 100]}, "a box needs"),
        ("box", "b.jpg", {"box_px": [1, 2, "nan", 4]}, "box_px 2"),
        ("leave-out", "a.jpg", {}, "remove the pick first"),
        ("leave-out", "b.jpg", {"reason": "no"}, "word it otherwise"),
        ("separate", "b.jpg", {}, "not joined"),
    ],
)
def test_an_edit_that_the_command_would_refuse_changes_nothing(review, out, kind, photo, fields, message):
    page = review()
    page.pick("a.jpg", berries="80")
    before = (out / "picked.csv").read_bytes(), page.state
    with pytest.raises(Refused, match=f"400 .*{message}"):
        page.edit(kind, photo, **fields)
    assert ((out / "picked.csv").read_bytes(), page.state) == before and not (out / "overrides.csv").exists()


def test_a_pick_that_is_far_out_is_listed_first_until_it_is_confirmed(review):
    page = review()
    page.pick("a.jpg", berries="80")
    page.pick("b.jpg", berries="160")
    page.pick("c.jpg", berries="2400")
    assert "far out of line" in page.state["results"]["photos"][0]["note"] and page.results.farm.pvr[0] == 4
    page.pick("c.jpg", confirmed="yes")
    assert page.results.farm.pvr[0] == pytest.approx(22)


def test_picks_update_a_calibration_only_when_asked_and_undo_brings_it_back(review, photos, out, tmp_path):
    (tmp_path / "first.csv").write_text("photo,berries\nb,120\nc,180\n")
    review(picked=tmp_path / "first.csv")
    calibration = out / "calibration.json"
    page, stored = review(calibration=calibration), calibration.read_bytes()
    with pytest.raises(Refused, match="write a number"):
        page.pick("a.jpg", berries="lots")
    page.pick("a.jpg", berries="100")
    assert page.results.farm.pvr == (3, "calibration") and page.state["results"]["hasUnusedPicks"]
    assert "The picks in picked.csv are not used, as --calibration sets the PVR." in page.results.notes[0]
    page.edit("use-picks")
    page.review.write_results()
    assert read_calibrations(calibration)[0].pvr.ratio.value == 5 == Client(out).results.farm.pvr[0]
    page.send("undo")
    assert calibration.read_bytes() == stored and page.results.farm.pvr == (3, "calibration")
    page.send("redo")
    page.assert_the_command_agrees([photos], **FIELD)


def test_a_sheet_that_was_changed_elsewhere_is_read_and_not_overwritten(review, out):
    page, sheet = review(), out / "overrides.csv"
    page.edit("leave-out", "a.jpg")
    sheet.write_text(theirs := "photo,exclude\nb,yes\n")
    with pytest.raises(Refused, match=r"409 overrides\.csv was changed elsewhere"):
        page.edit("leave-out", "c.jpg")
    assert sheet.read_text() == theirs and page.bushes.keys() == {"a", "c"} and not page.state["undo"]
    page.edit("leave-out", "c.jpg")
    assert page.bushes.keys() == {"a"}

    sheet.write_text(theirs := "photo,exclude\nz,yes\n")
    with pytest.raises(Refused, match="409"):
        page.send("undo")
    assert sheet.read_text() == theirs and 'line 2: there is no photo "z"' in page.state["problem"]
    sheet.unlink()
    page.send("retry")
    assert len(page.bushes) == 3


def test_a_sheet_that_is_open_in_excel_refuses_the_edit(review, out, monkeypatch):
    def as_windows(source, target):
        raise PermissionError(13, "Access is denied")

    page = review()
    page.edit("leave-out", "a.jpg")
    with monkeypatch.context() as patch, pytest.raises(Refused, match="close it and try again"):
        patch.setattr(Path, "replace", as_windows)
        page.edit("leave-out", "b.jpg")
    assert len(table(out / "overrides.csv")) == 1 and page.bushes.keys() == {"b", "c"}


def test_a_newer_run_is_taken_up_and_its_results_are_not_replaced(review, photos, out):
    page = review(pvr=2)
    page.edit("leave-out", "a.jpg")
    save(photos / "d.jpg", 80)
    count_cards([photos], out, Options(**FIELD, pvr=3, region=Region.FILTER))
    page.review.write_results()
    assert page.berries == 3 * 60 * 100 and len(table(out / "bushes.csv")) == 3


def test_another_fruit_has_its_own_words_and_no_squares(photos, out):
    grape = replace(BLUEBERRY, name="grape", plant="vine", classes=("unripe", "berries"), ripe_class=None)
    count_cards([photos], out, Options(fruit=grape))
    with pytest.raises(InputError, match=r"holds grape results; use .* edge-vine review"):
        Client(out)
    page = Client(out, grape)
    assert page.state["results"]["plant"] == "vine" and page.state["squares"] is None
    assert page.photo("a.jpg")["bush"]["pickForm"]["labels"].keys() == {"berries", "weight", "berry_weight"}
