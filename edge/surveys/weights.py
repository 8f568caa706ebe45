"""Weighting a survey's bushes by their chance of being drawn."""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Sequence

from edge.estimate.sampling import SampledBush, Visit, catchment_m2
from edge.field.model import Block
from edge.surveys.bushes import Bush
from edge.surveys.flights import Flight, stratum_areas_at
from edge.surveys.survey import BlockSurvey


def weighted_visits(
    survey: BlockSurvey, picked_sha256s: Container[str], ripe_class: int | None
) -> list[Visit]:
    """A visit for each sample. `picked_sha256s` are the photos of the bushes behind the PVR."""
    sampled: dict[tuple[int, int | None], list[SampledBush]] = defaultdict(list)
    for bush in survey.bushes:
        ripe = 0 if ripe_class is None else bush.by_class[ripe_class]
        weighted = _weighted(bush, survey.planting, ripe, bush.first.sha256 in picked_sha256s)
        sampled[id(bush.first.plan), bush.first.sample].append(weighted)
    if not survey.flights:
        return [Visit([bush]) for own in sampled.values() for bush in own]
    visits: list[Visit] = []
    for flight in survey.flights:
        plan, places, living = flight.plan, defaultdict[int, float](float), defaultdict[int, float](float)
        for count in flight.stands:
            places[count.sample] += count.places
            living[count.sample] += count.living
        # Each plan's grid is put beyond the last one's, so that no two share a stratum.
        first_across = 2 * (max((visit.cell[0] for visit in visits), default=-2) // 2 + 1)
        for sample_id, weight in _areas_stood_for(flight, survey.flights).items():
            sample, (across, along) = plan.sample(sample_id), plan.stratum_of(sample_id).cell
            if sample.end:  # a pass stands for its area through all the places along it
                length_m = math.dist(*plan.field.frame.ne_from_latlon([sample.point, sample.end]))
                weight /= max(length_m / survey.planting.plant_spacing_m, 1)
            bushes, cell = sampled[id(plan), sample_id], (first_across + across, along)
            visits.append(Visit(bushes, weight, cell, places[sample_id], living[sample_id]))
    return visits


def _areas_stood_for(flight: Flight, pooled: Sequence[Flight]) -> dict[int, float]:
    """For each sample, one over the samples to a square metre that all the flights put where it is."""
    samples = sorted(flight.answered)
    strata = [flight.plan.stratum_of(sample) for sample in samples]
    samples_in = Counter(stratum.id for stratum in strata)
    per_m2 = [samples_in[stratum.id] / stratum.area_m2 for stratum in strata]
    for other in (other for other in pooled if other is not flight):
        for index, area_m2 in enumerate(stratum_areas_at(other.plan, other.answered, flight.plan, samples)):
            per_m2[index] += 1 / area_m2 if area_m2 else 0
    return {sample: 1 / density for sample, density in zip(samples, per_m2, strict=True)}


def _weighted(bush: Bush, block: Block, ripe: float, is_picked: bool) -> SampledBush:
    entry, plan, spacing_m = bush.first.photo.entry, bush.first.plan, block.plant_spacing_m
    weight = places = places_in(bush, block)
    if entry and not entry.hedge_length_m and plan and plan.sampling == "point":
        # Two plants are never much nearer than the spacing; a doubled box must not outweigh the rest.
        neighbours_m = [max(distance_m or spacing_m, spacing_m / 2) for distance_m in entry.neighbours_m]
        usual_m2 = catchment_m2([spacing_m] * 2, block.row_spacing_m)
        weight = usual_m2 / catchment_m2(neighbours_m, block.row_spacing_m)
    return SampledBush(
        bush.seen / places,
        ripe / places,
        weight,
        is_picked,
        bush.canopy,
        bush.sides,
        places,
        bush.first.sha256,
    )


def places_in(bush: Bush, block: Block) -> float:
    """One, unless it is a measured length of hedge."""
    length_m = bush.first.hedge_length_m
    return length_m / block.plant_spacing_m if length_m else 1.0
