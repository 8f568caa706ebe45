"""edge-count beside what a user would build, on the same photos and cores. Needs `make train`.

python benchmarks/counting.py FOLDER_OF_JPEGS

Times a photo leave out start-up. For edge-count that is the difference between a large card and a small one,
report included. The peers only detect, and are handed the scale that edge-count has to find for itself.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path
from statistics import mean
from timeit import repeat

import PIL.Image
from PIL.ExifTags import IFD, Base

from edge.common.cores import usable_cores
from edge.common.weights import Weights
from edge.vision.backend_choice import open_backend
from edge.vision.berries import OVERLAP_PX
from edge.vision.detections import Detections
from edge.vision.images import Photo
from edge.vision.tiling import detect_tiled

CARD_PHOTOS = 60
REPEATS, DUEL_ROUNDS = 2, 3
OURS = [
    ("edge-count", (), {}),
    ("edge-count, held to AVX2", (), {"ONEDNN_MAX_CPU_ISA": "AVX2"}),
    ("edge-count, onnxruntime", ("--backend", "onnxruntime"), {}),
]
PEERS = [
    ("sahi", "paper"),
    *((slicer, runtime) for slicer in ("sahi", "supervision") for runtime in ("pytorch", "onnx", "openvino")),
]


def measured(command: list[str], environment: dict[str, str]) -> tuple[float, float, str]:
    """Wall seconds, peak megabytes and output."""
    started_s = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | environment
    ) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - started_s, usage.ru_maxrss / 1024, output


def dated(jpeg: bytes, day: int) -> bytes:
    """The same picture on another date, so that edge-count does not skip it as a copy."""
    exif = PIL.Image.Exif()
    exif[IFD.Exif] = {
        Base.DateTimeOriginal: f"{datetime(2026, 6, 1) + timedelta(days=day):%Y:%m:%d %H:%M:%S}"
    }
    tags = exif.tobytes()
    return b"\xff\xd8\xff\xe1" + (len(tags) + 2).to_bytes(2) + tags + jpeg[2:]


def edge_count(
    card: Path, scratch: Path, options: tuple[str, ...], environment: dict[str, str]
) -> tuple[float, float, list[dict[str, str]]]:
    """The fastest of some runs, each into a new folder so that nothing is cached."""
    runs = []
    for _ in range(REPEATS):
        out = tempfile.mkdtemp(dir=scratch)
        program = [sys.executable, "-c", "from edge.count.cli import main; main()"]
        runs.append(measured([*program, str(card), "--region", "whole", "--out", out, *options], environment))
    with Path(out, "photos.csv").open(encoding="utf-8-sig") as file:
        return *min(runs)[:2], list(csv.DictReader(file))


def time_ours(scratch: Path, few: int, options: tuple[str, ...], environment: dict[str, str]) -> tuple:
    """Seconds and berries a photo, peak megabytes, the few photos' seconds from cold, and their rows."""
    cold_s, _, rows = edge_count(scratch / "few", scratch, options, environment)
    total_s, peak_mb, _ = edge_count(scratch / "many", scratch, options, environment)
    berries = mean(int(row["green"]) + int(row["blue"]) for row in rows)
    return (total_s - cold_s) / (CARD_PHOTOS - few), berries, peak_mb, cold_s, rows


def time_peer(peer: tuple[str, str], scales: dict[str, float], scratch: Path) -> tuple:
    """Likewise, without the rows."""
    script = str(Path(__file__).with_name("counting_peers.py"))
    total_s, peak_mb, output = measured([sys.executable, script, *peer, json.dumps(scales), str(scratch)], {})
    result = json.loads(output.splitlines()[-1])
    return min(result["warm_s"]) / len(scales), result["berries"], peak_mb, total_s - sum(result["warm_s"])


def bare_s(photo: Path, scale: float) -> float:
    """One core's time to decode the photo and run the network on its tiles, with nothing else."""
    backend, data, sheets = open_backend(Weights.STANDARD.model("berry").read_bytes()), photo.read_bytes(), []

    def keep(sheet):
        sheets.append(sheet.copy())
        return Detections.of([])

    def work() -> None:
        Photo(data).pixels(scale)
        for sheet in sheets:
            backend.infer(sheet)

    detect_tiled(Photo(data).pixels(scale), keep, backend.input_size_px, OVERLAP_PX)
    return min(repeat(work, number=1, repeat=5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--duel", action="store_true", help="take turns with the fastest peer, for a steadier ratio"
    )
    args = parser.parse_args()
    photos = sorted(args.folder.glob("*.[jJ][pP][gG]"))
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for card, count in (("few", len(photos)), ("many", CARD_PHOTOS)):
            (scratch / card).mkdir()
            for number in range(count):
                data = dated(photos[number % len(photos)].read_bytes(), number // len(photos))
                (scratch / card / f"{number:03}.jpg").write_bytes(data)

        print(
            f"| Counter, on {usable_cores()} cores | s a photo | Times edge-count's | Berries a photo ",
            end="",
        )
        print(f"| Peak MB | {len(photos)} photos from cold, s |\n|---|---|---|---|---|---|")
        times_s = {}
        for label, options, environment in OURS[: 1 if args.duel else None]:
            times_s[label], *rest, rows = time_ours(scratch, len(photos), options, environment)
            show(label, times_s[label], times_s["edge-count"], *rest)
        ours_s, scales = (
            times_s["edge-count"],
            {str(scratch / "few" / row["photo"]): float(row["scale"]) for row in rows},
        )
        floor_s = mean(bare_s(Path(photo), scale) for photo, scale in scales.items()) / usable_cores()
        show("its floor: decoding and the network alone", floor_s, ours_s)
        for peer in [] if args.duel else PEERS:
            peer_s, *rest = time_peer(peer, scales, scratch)
            show(", ".join(peer), peer_s, ours_s, *rest)
        for _ in range(DUEL_ROUNDS if args.duel else 0):
            ours_s, peer_s = (
                time_ours(scratch, len(photos), (), {})[0],
                time_peer(PEERS[-1], scales, scratch)[0],
            )
            show(f"{', '.join(PEERS[-1])}, just after edge-count's {ours_s:.3f}", peer_s, ours_s)


def show(label: str, photo_s: float, ours_s: float, *berries_mb_and_cold_s: float) -> None:
    rest = [format(*each) for each in zip(berries_mb_and_cold_s, (".0f", ".0f", ".1f"), strict=False)]
    print("", label, f"{photo_s:.3f}", f"{photo_s / ours_s:.2f}", *rest, "", sep=" | ", flush=True)


if __name__ == "__main__":
    main()
