"""Learns edge/estimate/load_prior.json. Run it after the mask, whose canopies it measures.

python -m sim.learning.prior [--renders out/rendered-blocks]

The berries seen are those that the renderer shows, so the prior owes nothing to any detector.
"""

import argparse
import json
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from edge.estimate.canopy import mean_canopy
from edge.estimate.load import PRIOR_PATH, Prior, Profile, Slopes
from edge.estimate.sampling import SampledBush
from edge.estimate.selection import Floats
from edge.photos.foliage import find_foliage
from edge.vision.images import Photo
from sim.learning.blocks import (
    DEFAULT_FOLDER,
    USUAL_TO_LEARN_FROM,
    VARIED_TO_LEARN_FROM,
    RenderedBlock,
    RenderedView,
    views_of,
)
from sim.scene.shapes import KIND, LEAF

LEAST_SLOPE_SD = 0.15
"""Real cultivars differ in more ways than rendered ones."""


@dataclass(frozen=True)
class Sample:
    """One survey of a block. The arrays have a row for each bush, and are logarithms less their means."""

    profile: Profile
    traits: Floats
    berries: Floats
    densities: Floats


def samples_of(block: RenderedBlock, folder: Path) -> list[Sample]:
    """One from each side, and then one from both if the block has two."""
    by_side: dict[bool, list[SampledBush]] = defaultdict(list)
    truths = []
    for view in (view for view in views_of(block, folder) if not view.along_m):
        foliage = find_foliage(Photo.open(view.path), view.box_px, view.showing.centred_in(view.box_px))
        by_side[view.is_first_side].append(SampledBush(len(foliage.berries), 0, canopy=foliage.canopy))
        if view.is_first_side:
            truths.append((view.bush.berries, _leaves_per_m3(view)))
    surveys = list(by_side.values())
    if block.sides == 2:
        surveys.append(
            [
                SampledBush(
                    (one.berries + other.berries) / 2,
                    0,
                    canopy=mean_canopy([one.canopy, other.canopy]),
                    sides=2,
                )
                for one, other in zip(*surveys, strict=True)
            ]
        )
    profiles = [Profile.of(bushes, np.ones(len(bushes))) for bushes in surveys]
    return [
        Sample(profile, _centred(profile.traits(bushes)), *_centred(np.log(truths)).T)
        for profile, bushes in zip(profiles, surveys, strict=True)
    ]


def _leaves_per_m3(view: RenderedView) -> float:
    leaves = np.count_nonzero(view.orchard.bush_shapes(view.bush.index)[:, KIND] == LEAF)
    return leaves / (math.pi * view.bush.radius_m**2 * view.bush.height_m)


def _centred(values: Floats) -> Floats:
    return np.asarray(values - values.mean(axis=0))


def _regressed(samples: Sequence[Sample], columns: Sequence[Floats]) -> Floats:
    return np.asarray(np.linalg.lstsq(np.vstack(columns), np.hstack([each.berries for each in samples]))[0])


def _slope_sds(samples: Sequence[Sample], misses: Sequence[Floats]) -> Floats:
    """How much the slopes differ between blocks, by maximum likelihood."""

    def cost(log_sds: Floats) -> float:
        scatter, *sds = np.exp(log_sds)
        total = 0.0
        for sample, miss in zip(samples, misses, strict=True):
            covariance = sample.traits * np.square(sds) @ sample.traits.T + scatter**2 * np.eye(len(miss))
            # The misses were centred, which took one degree of freedom.
            total += (
                np.linalg.slogdet(covariance)[1] - 2 * log_sds[0] + miss @ np.linalg.solve(covariance, miss)
            )
        return total

    return np.asarray(np.exp(minimize(cost, np.log([0.2] * 4)).x[1:]))


def learn_prior(usual: Sequence[Sample], varied: Sequence[Sample]) -> Prior:
    one_side, both = ([each for each in usual if round(each.profile.sides) == sides] for sides in (1, 2))
    samples = [*one_side, *varied]
    log_depths = np.array([each.profile.log_depth for each in samples], float)
    usual_log_depth = float(np.average(log_depths, weights=[len(each.berries) for each in samples]))
    columns = [
        np.hstack([each.traits, each.traits * (log_depth - usual_log_depth)])
        for each, log_depth in zip(samples, log_depths, strict=True)
    ]
    slopes = _regressed(samples, columns)
    misses = [each.berries - x @ slopes for each, x in zip(samples, columns, strict=True)]
    by_sides = [_regressed(part, [each.traits for each in part]) for part in (one_side, both)]
    # A block's mean depth is free of each bush's noise, so its slope is found through the true density.
    pvr_rise = sum(each.densities @ (each.berries - each.traits[:, 0]) for each in samples)
    depth_rise = sum(each.densities @ each.traits[:, 1] * (each.profile.depth or 0) for each in samples)
    return Prior(
        slopes=Slopes(*slopes[:3]),
        per_log_depth=Slopes(*slopes[3:]),
        per_side=Slopes(*(by_sides[1] - by_sides[0])),
        slope_sds=Slopes(*_slope_sds(samples, misses).clip(LEAST_SLOPE_SD)),
        count_slope_alone=_regressed(samples, [each.traits[:, :1] for each in samples])[0],
        usual_log_depth=usual_log_depth,
        log_depths=tuple(np.quantile(log_depths, [0.1, 0.9])),
        count_variance=float(np.mean([each.traits[:, 0].var(ddof=1) for each in samples])),
        log_pvr_per_depth=float(pvr_rise / depth_rise),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--renders", type=Path, default=DEFAULT_FOLDER)
    folder = parser.parse_args().renders
    usual, varied = (
        [sample for block in blocks for sample in samples_of(block, folder)]
        for blocks in (USUAL_TO_LEARN_FROM, VARIED_TO_LEARN_FROM)
    )
    stored = {name: np.round(value, 3).tolist() for name, value in asdict(learn_prior(usual, varied)).items()}
    lines = (f" {json.dumps(name)}: {json.dumps(value)}" for name, value in stored.items())
    PRIOR_PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
