"""report.html: one file that needs no network, and reads as well with its one script turned off."""

from base64 import b64encode
from collections.abc import Iterator
from functools import cache, partial
from itertools import accumulate
from pathlib import Path

import jinja2

from edge.card.find import printable
from edge.common.numbers import ordinal
from edge.common.units import UNITS
from edge.field.rows import compass
from edge.photos.cache import Cache
from edge.photos.overlay import MAX_REPORT_PICTURES, picture_bytes, shrunk
from edge.report import charts, when_to_pick, wording
from edge.report.caveats import caveats, warnings
from edge.report.figures import by_class, figures, in_clusters, plural, rounded
from edge.report.maps import field_maps
from edge.report.results import Results
from edge.surveys.bushes import Bush
from edge.surveys.views import View


@cache
def template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "rounded": rounded,
        "plural": plural,
        "in_clusters": in_clusters,
        "printable": printable,
        "compass": compass,
        "day": when_to_pick.day_and_month,
        "ordinal": ordinal,
        "percent": "{:.0%}".format,
        "whole": "{:,.0f}".format,
    }
    return environment.get_template("report.html")


def report_html(results: Results, counts: Cache) -> Iterator[bytes]:
    def picture(view: View) -> str:
        """The picture as a data address. It needs shrinking only if a run of fewer photos drew it."""
        jpeg = shrunk(counts.overlay_jpeg(view.cache_key), picture_bytes(len(results.counted)))
        return "data:image/jpeg;base64," + b64encode(jpeg).decode()

    units = UNITS[results.field.units]
    bushes = [bush for each in results.farm.latest for bush in each.survey.bushes]
    estimated = all(bush in results.farm.estimated_berries for bush in bushes) and bool(results.crop)
    values = {bush: results.farm.estimated_berries[bush] if estimated else bush.seen for bush in bushes}
    pictured = _pictured(results)
    first = warnings(results)
    parts = template().generate(
        results=results,
        fruit=results.fruit,
        ripens=results.fruit.ripe_class is not None,
        units=units,
        figures=partial(figures, units=units),
        warnings=first,
        caveats=[line for line in caveats(results) if line not in first],
        advice=wording.advice(results),
        wording=wording,
        by_class=by_class,
        dates=sorted({each.survey.date for each in results.farm.latest if each.survey.date}),
        pickings=[
            (each, kg) for each in results.farm.latest if (kg := results.farm.packed_kg_by_picking(each))
        ],
        value_name="estimated berries" if estimated else "berries seen",
        maps=field_maps(results, values),
        values=values,
        when_to_pick=when_to_pick,
        to_pick=results.to_pick,
        histogram=charts.histogram(list(values.values())) if len(values) > 1 else [],
        trends=charts.trends(results),
        anchors={bush: f"bush-{number}" for number, bush in enumerate(results.bushes) if bush in pictured},
        picture=picture,
    )
    return (part.encode() for part in parts)


def _pictured(results: Results) -> set[Bush]:
    """The bushes to show: those to pick, and as room allows the flagged ones and then a random draw."""
    ranked = sorted(results.bushes, key=lambda bush: (not bush.flags, bush.first.sha256))
    ranked = list(dict.fromkeys(results.to_pick + ranked))
    totals = accumulate(len(bush.views) for bush in ranked)
    return {
        *results.to_pick,
        *(bush for bush, total in zip(ranked, totals, strict=True) if total <= MAX_REPORT_PICTURES),
    }
