"""The report in real Chromium, on a phone and a laptop."""

import pytest
from playwright.sync_api import expect

from edge.count.job import count_cards
from edge.count.options import Options
from edge.report.maps import ColourScale
from tests.edge.count.cards import block, fly, survey

PLAN = survey(block(bushes=600, berry_weight_kg=0.002, picking_shares=(0.4, 0.35, 0.25)))


@pytest.mark.parametrize("width_px", [390, 1280])
def test_a_photo_fills_the_screen_and_closes_three_ways(browser, card, out, width_px):
    fly(card, PLAN, {1: 80, 2: 90, 3: 110, 4: 120}, ripe=0.3)
    count_cards([card], out, Options(pvr=30))
    page = browser.new_page(viewport={"width": width_px, "height": 720})
    page.goto((out / "report.html").as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") <= width_px
    expect(page.get_by_role("columnheader", name="All")).to_be_visible()
    photo, close = page.locator("#bush-2 img"), page.locator("#bush-2 .close")
    for way_out in (lambda: page.keyboard.press("Escape"), page.go_back, close.click):
        photo.click()
        expect(close).to_be_visible()
        box = photo.bounding_box()
        assert (box["y"], box["height"]) == (0, 720) and box["width"] > 600
        way_out()
        expect(close).to_be_hidden()
        expect(photo).to_be_in_viewport()
    page.locator("svg a[href='#bush-2']").click()
    expect(close).to_be_visible()
    assert sorted(page.locator("svg .value").all_text_contents()) == ["2.4", "2.7", "3.3", "3.6"]
    assert page.locator("svg .to-pick").count() == page.locator(".count-box").count() == 4


def test_the_report_lists_no_bushes_to_pick_where_more_picks_would_not_help(card, out, tmp_path):
    fly(card, PLAN, {1: 30, 2: 90, 3: 110, 4: 170})
    (tmp_path / "picked.csv").write_text("bush,berries\n1,90\n2,270\n3,330")
    results = count_cards([card], out, Options(picked=tmp_path / "picked.csv"))
    assert not results.to_pick and not any(effort.more_picks for effort in results.farm.efforts)
    assert "to pick next" not in (out / "report.html").read_text("utf-8")


def test_a_poor_bush_has_its_own_colour_on_the_map():
    scale = ColourScale.of([819, *range(2500, 3900, 50)])
    assert scale.shade(819) == 0 < scale.shade(2527) < scale.shade(3850)
