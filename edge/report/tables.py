"""CSV for spreadsheets, and GeoJSON for maps."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import Any

from edge.common.sheets import csv_bytes, csv_lines, safe_cell
from edge.photos.cache import Cache
from edge.report.results import Results
from edge.surveys.bushes import Bush
from edge.surveys.views import View

BOX = ("bush_x1", "bush_y1", "bush_x2", "bush_y2")
PLACE = ("row", "along_row_m", "side", "latitude", "longitude")


def photos_csv(results: Results) -> bytes:
    columns = (
        *("photo", "status", "reason", *count_columns(results), *BOX),
        *("flags", "bush", "block", "survey", "latitude", "longitude", "pitch_deg", "scale", "card"),
    )
    bushes = {view: bush for bush in results.bushes for view in bush.views}
    return csv_bytes(columns, [_photo_row(view, bushes.get(view), results) for view in results.surveys.views])


def bushes_csv(results: Results) -> bytes:
    columns = (
        *("bush", "block", "survey", *PLACE, "views", *count_columns(results)),
        *("estimated_berries", "picked_berries", "hedge_length_m", "flags", "left_out", "photo", "card"),
        *("number_in_row", "optical_depth"),
    )
    return csv_bytes(columns, [bush_row(bush, results) for bush in results.bushes])


def to_pick_csv(results: Results) -> bytes:
    """Its `berries` are for the pickers to fill in, though a count column may have that name too."""
    columns = (results.fruit.plant, "berries", "block", *PLACE, "photo", "card", "number_in_row")
    return csv_bytes(
        columns,
        [
            bush_row(bush, results) | {results.fruit.plant: bush.id, "berries": None}
            for bush in results.to_pick
        ],
    )


def berries_csv(results: Results, cache: Cache) -> Iterator[bytes]:
    if not all((view.file.name + view.file.card_name).isascii() for view in results.counted):
        yield BOM_UTF8
    yield csv_lines([("photo", "class", "confidence", "x1", "y1", "x2", "y2", "card")])
    for view in results.counted:
        found, photo, card = (
            cache.berries(view.cache_key),
            safe_cell(view.file.name),
            safe_cell(view.file.card_name),
        )
        confidences, boxes_px = (
            found.confidences.astype(float).round(3),
            found.boxes_px.astype(float).round(1),
        )
        yield csv_lines(
            (photo, results.fruit.classes[class_id], confidence, *box, card)
            for class_id, confidence, box in zip(
                found.class_ids, confidences.tolist(), boxes_px.tolist(), strict=True
            )
        )


def bushes_geojson(results: Results) -> dict[str, Any]:
    """A bush with no position has a null geometry, so that the layer and the table agree."""
    features = [
        {
            "type": "Feature",
            "geometry": bush.position and {"type": "Point", "coordinates": bush.position[::-1]},
            "properties": bush_row(bush, results),
        }
        for bush in results.bushes
    ]
    return {"type": "FeatureCollection", "features": features}


def count_columns(results: Results) -> tuple[str, ...]:
    return (*results.fruit.classes, "clusters") if results.fruit.grows_in_bunches else results.fruit.classes


def _photo_row(view: View, bush: Bush | None, results: Results) -> dict[str, Any]:
    row = {
        "photo": view.file.name,
        "status": "skipped" if view.reason else "counted",
        "reason": view.reason,
        "pitch_deg": view.photo.pitch_deg and round(view.photo.pitch_deg, 1),
        "card": view.file.card_name,
    } | _place(view.photo.position)
    if bush:
        count = view.count
        row |= dict(zip(BOX, (round(edge_px, 1) for edge_px in count.box_px or ()), strict=False))
        row |= {
            **dict(zip(results.fruit.classes, count.by_class, strict=True)),
            "clusters": count.clusters,
            "flags": " ".join(view.flags),
            "scale": round(count.scale, 3),
        }
        row |= {"bush": bush.id, "block": bush.block and bush.block.name, "survey": bush.date}
    return row


def bush_row(bush: Bush, results: Results) -> dict[str, Any]:
    row, along_m = results.rows.get(bush, (None, None))
    estimated, picked = results.farm.estimated_berries.get(bush), results.picked.get(bush)
    return {
        "bush": bush.id,
        "block": bush.block and bush.block.name,
        "survey": bush.date,
        "row": row,
        "along_row_m": along_m and round(along_m, 1),
        "number_in_row": results.number_in_row(bush),
        "side": bush.side,
        **_place(bush.position),
        "views": len(bush.views),
        **{name: round(mean, 1) for name, mean in zip(results.fruit.classes, bush.by_class, strict=True)},
        **({} if bush.clusters is None else {"clusters": round(bush.clusters, 1)}),
        "estimated_berries": estimated and round(estimated),
        "picked_berries": picked and round(picked),
        "optical_depth": bush.canopy and round(bush.canopy.depth, 2),
        "hedge_length_m": bush.first.hedge_length_m,
        "flags": " ".join(bush.flags),
        "left_out": results.surveys.left_out.get(bush),
        "photo": bush.first.file.name,
        "card": bush.first.file.card_name,
    }


def _place(position: tuple[float, float] | None) -> dict[str, Any]:
    return {"latitude": position and round(position[0], 7), "longitude": position and round(position[1], 7)}
