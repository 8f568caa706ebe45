"""Coverage, bias and error of edge-count's survey and forecast stages on seeded fields of counts.

python benchmarks/estimator.py [--fields 2000] [--effort]
"""

import argparse

import numpy as np

from benchmarks.counted_fields import CountedField, fly, make_field, pick, total_berries


def error_without_drone(field: CountedField, seed: int, picks: int) -> float:
    """Bushes drawn truly at random and an exact bush count: the best that picking alone can do."""
    living = field.berries[field.berries > 0]
    return np.random.default_rng([seed, 2]).choice(living, picks, replace=False).mean() / living.mean() - 1


def score(seeds: range, sampling: str, samples: int = 40, picks: int = 10) -> dict[str, float]:
    rows = []
    for seed in seeds:
        field = make_field(seed)
        surveys, truths = fly(field, sampling, samples, seed)
        estimate, truth = total_berries(surveys, pick(surveys, truths, picks)), field.berries.sum()
        low, high = estimate.interval
        alone = error_without_drone(field, seed, picks)
        rows.append(
            (estimate.value / truth - 1, low <= truth <= high, field.has_trend, estimate.margin, alone)
        )
    errors, covered, has_trend, margins, alone = np.array(rows).T
    return {
        "coverage": covered.mean(),
        "coverage, no trend": covered[has_trend == 0].mean(),
        "bias": errors.mean(),
        "median error": np.median(np.abs(errors)),
        "median margin": np.median(margins),
        "the same picks with no drone": np.median(np.abs(alone)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fields", type=int, default=2000)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--effort", action="store_true", help="also try other numbers of samples and picks")
    args = parser.parse_args()
    seeds = range(args.first_seed, args.first_seed + args.fields)
    efforts = [(40, 10)]
    if args.effort:
        efforts += [(40, 20), (160, 10), (160, 20), (160, 40)]
    for samples, picks in efforts:
        for sampling in ("point", "row"):
            figures = score(seeds, sampling, samples, picks)
            shown = ", ".join(f"{name} {value:.1%}" for name, value in figures.items())
            print(f"{sampling:5} {samples:3} samples, {picks} picks: {shown}", flush=True)


if __name__ == "__main__":
    main()
