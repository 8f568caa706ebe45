"""summary.json."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from edge.calibration.forecast import Forecast
from edge.card.find import printable
from edge.common.units import ACRE_M2, HECTARE_M2, POUND_KG
from edge.estimate.crop import Crop
from edge.photos.fruit import Fruit
from edge.report.caveats import caveats
from edge.report.results import Results
from edge.report.when_to_pick import calendar_summary
from edge.report.wording import error_shares
from edge.surveys.current import why_incomplete


def summary(results: Results) -> dict[str, Any]:
    pvr, source = results.farm.pvr
    return {
        "photos": {"counted": len(results.counted), "skipped": len(results.skipped)},
        "berries": results.seen,
        "clusters": results.clusters,
        "pvr": {"value": pvr, "source": source},
        "yield": results.crop
        and _yield(results.crop, results.fruit)
        | {
            "random_sample": all(each.is_random_sample for each in results.farm.in_total),
            "missing_blocks": [block.name for block in results.farm.missing_blocks],
            "to_reach_10_percent": [asdict(effort) for effort in results.farm.efforts],
        },
        "notes": caveats(results),
        "surveys": [_survey(each, results) for each in results.farm.forecasts],
        "calendar": calendar_summary(results),
        "harvest": [
            {
                "block": score.forecast.survey.block.name,
                "date": score.forecast.survey.date,
                "forecast_kg": score.forecast_kg or None,
                "harvested_kg": score.harvested_kg,
                "error": score.error,
                "complete": score.complete,
            }
            for score in results.harvest.scores
        ],
        "inputs": {
            "cards": [printable(card) for card in results.cards],
            **{name: _as_text(value) for name, value in results.inputs.items()},
        },
        "method": asdict(results.method),
        "weights": asdict(results.terms),
    }


def _as_text(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_as_text(each) for each in value]
    return printable(value) if isinstance(value, Path) else value


def _survey(forecast: Forecast, results: Results) -> dict[str, Any]:
    survey, chosen, fruit = forecast.survey, forecast.chosen, results.fruit
    calibration, profile = chosen and chosen.calibration, forecast.profile
    return {
        "block": survey.block.name,
        "cultivar": survey.block.cultivar,
        "date": survey.date,
        "sampling": survey.sampling,
        "random_sample": forecast.is_random_sample,
        "samples": survey.samples,
        "samples_with_no_bush": survey.samples_with_no_bush,
        "coverage": survey.coverage if survey.flights else None,
        "incomplete": why_incomplete(survey, results.surveys.by_block_and_date),
        "bushes_counted": len(survey.bushes),
        "seen_per_bush": forecast.seen_per_bush,
        "clusters_per_bush": survey.clusters_per_bush,
        "stand": forecast.stand and forecast.stand.value,
        "pvr": chosen and {"value": chosen.pvr.ratio.value, "source": chosen.source},
        "optical_depth": profile and profile.depth,
        "own_picks": forecast.own_picks,
        "pick_scatter": calibration.measured.scatter if calibration and len(calibration.picks) > 1 else None,
        "yield": forecast.crop and _yield(forecast.crop, fruit),
        "packed_kg_by_picking": results.farm.packed_kg_by_picking(forecast),
        "latest": forecast in results.farm.latest,
    }


def _yield(crop: Crop, fruit: Fruit) -> dict[str, Any]:
    berries, acres, hectares = crop.berries.value, crop.area_m2 / ACRE_M2, crop.area_m2 / HECTARE_M2
    low, high = (bound / acres for bound in crop.berries.interval) if crop.interval_kind else (None, None)
    weight, ripens = None, fruit.ripe_class is not None
    has_ripe_range = ripens and crop.interval_kind
    ripe_low, ripe_high = crop.ripe.interval if has_ripe_range else (None, None)
    if crop.weight_kg:
        ripe_low_kg, ripe_high_kg = crop.ripe_kg.interval if has_ripe_range else (None, None)
        kg = crop.weight_kg.value
        low_kg, high_kg = crop.weight_kg.interval if crop.interval_kind else (None, None)
        weight = {
            "kg": kg,
            "low_kg": low_kg,
            "high_kg": high_kg,
            "ripe_kg": crop.ripe_weight_kg if ripens else None,
            "ripe_low_kg": ripe_low_kg,
            "ripe_high_kg": ripe_high_kg,
            "to_come_kg": kg - crop.ripe_weight_kg if ripens else None,
            "picked_kg": crop.picked_kg,
            "season_kg": kg + crop.picked_kg,
            "season_low_kg": None if low_kg is None else low_kg + crop.picked_kg,
            "season_high_kg": None if high_kg is None else high_kg + crop.picked_kg,
            "kg_per_bush": kg / crop.bushes,
            "kg_per_hectare": kg / hectares,
            "lb": kg / POUND_KG,
            "lb_per_acre": kg / POUND_KG / acres,
        }
    return {
        "berries_per_bush": berries / crop.bushes,
        "berries_per_acre": berries / acres,
        "low": low,
        "high": high,
        "interval": crop.interval_kind,
        "calibrated": crop.calibrated,
        "berries_per_hectare": berries / hectares,
        "berries": berries,
        "ripe_berries": crop.ripe_berries if ripens else None,
        "ripe_berries_low": ripe_low,
        "ripe_berries_high": ripe_high,
        "acres": acres,
        "bushes": crop.bushes,
        "weight": weight,
        "error_shares": error_shares(crop) or None,
    }
