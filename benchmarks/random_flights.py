"""Flights over random farms, in random worlds and with random faults. None may end unsafely.

python benchmarks/random_flights.py [--flights 200] [--first-seed 6000] [--workers 1] [--rows]
"""

import argparse
import math
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import fmean, pstdev
from tempfile import TemporaryDirectory

from sim.flight.random_case import ROW_CHANCE, WITHOUT_GPS, bush_count_errors, random_case
from sim.flight.scoring import plants_by_bush, wrongly_joined


def fly(seed: int, row_chance: float) -> dict:
    case = random_case(seed, row_chance)
    with TemporaryDirectory() as folder:
        flown = case.fly(Path(folder, "card"))
    last = flown.sorties[-1]
    struck = case.fault.fault if case.fault and last.fault_struck else None
    ending = (
        "a fault"
        if struck
        else "stopped with a cause"
        if last.trouble or flown.record.problems
        else "finished"
    )
    return {
        "seed": seed,
        "unsafe": case.unsafe_endings(flown),
        "ending": ending if last.flight_s else "refused to start",
        "cause": struck or last.trouble or "; ".join(flown.record.problems),
        "without_gps": struck in WITHOUT_GPS,
        "keep_out_s": sum(sortie.keep_out_s for sortie in flown.sorties),
        "clearance_m": min(sortie.min_clearance_m for sortie in flown.sorties),
        "count_errors": list(bush_count_errors(flown).values()),
        "photos": len(flown.photos),
        "of_no_bush": sum(each.bush is None for each in flown.photos),
        "bushes": len(plants_by_bush(flown.photos)),
        "wrongly_joined": wrongly_joined(flown.photos),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flights", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=6000)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--rows", action="store_true", help="row sampling in every flight")
    args = parser.parse_args()
    results, fly_one = [], partial(fly, row_chance=1 if args.rows else ROW_CHANCE)
    with ProcessPoolExecutor(args.workers) as pool:
        for each in pool.map(fly_one, range(args.first_seed, args.first_seed + args.flights)):
            results.append(each)
            counts = " ".join(f"{error:+.0%}" for error in each["count_errors"])
            print(
                f"seed {each['seed']}: {each['clearance_m']:.1f} m clear; {each['ending']} {each['cause']}; "
                f"{each['photos']} photos, {each['of_no_bush']} of no bush, "
                f"{each['wrongly_joined']} wrongly joined; counts {counts}",
                *(f"UNSAFE: {ending}" for ending in each["unsafe"]),
                flush=True,
            )
    unsafe, lost = (
        sum(bool(each["unsafe"]) for each in results),
        [each for each in results if each["without_gps"]],
    )
    errors = [error for each in results for error in each["count_errors"]] or [math.nan]
    endings = dict(Counter(each["ending"] for each in results))
    print(f"\n{unsafe} of {len(results)} flights ended unsafely: {endings}")
    print(f"Least clearance: {min(each['clearance_m'] for each in results):.2f} m")
    print(f"Without GPS: {len(lost)} flights, {sum(each['keep_out_s'] > 0 for each in lost)} over a keep-out")
    of_no_bush, photos = (sum(each[key] for each in results) for key in ("of_no_bush", "photos"))
    print(f"Photos of no bush: {of_no_bush} of {photos}")
    wrong, bushes = (sum(each[key] for each in results) for key in ("wrongly_joined", "bushes"))
    print(f"Bushes wrongly joined or split: {wrong} of {bushes}")
    print(
        f"Bush count of {len(errors)} blocks: {fmean(errors):+.1%} ± {pstdev(errors):.1%}, "
        f"{sum(abs(error) <= 0.1 for error in errors)} within 10 %, worst {max(errors, key=abs):+.0%}"
    )
    raise SystemExit(unsafe > 0)


if __name__ == "__main__":
    main()
