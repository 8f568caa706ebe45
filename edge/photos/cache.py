"""Finished counts on disk, a file to a photo, so that no run counts a photo that an earlier one did."""

import io
import json
import threading
import zipfile
from collections.abc import Mapping
from dataclasses import astuple
from pathlib import Path

import numpy as np

from edge.common.files import fingerprint, sha256_of, write_whole
from edge.estimate.canopy import Canopy
from edge.photos.one_photo import Counted, PhotoCount
from edge.vision.condition import Condition
from edge.vision.detections import Detections
from edge.vision.likeness import Details, Likeness

VERSION = 6
CHECKSUM_BYTES = 64


class Cache:
    """A folder of counts, each under a key made from its photo and the way that it was counted."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._likenesses_path = folder / f"likenesses.{VERSION}"
        folder.mkdir(parents=True, exist_ok=True)
        self._locks: dict[str, threading.Lock] = {}

    def lock(self, key: str) -> threading.Lock:
        """Copies of a photo share a key, and Windows will not replace a file that another thread has open."""
        return self._locks.setdefault(key, threading.Lock())

    def known_sha256(self, photo: Path) -> str | None:
        """The hash from an earlier run, which spares reading a slow card while the photo is untouched."""
        stored = _read_intact(self._sha256_path(photo))
        return stored.decode() if stored else None

    def remember_sha256(self, photo: Path, sha256: str) -> None:
        path = self._sha256_path(photo)
        path.write_bytes(_with_checksum(path, sha256.encode()))

    def count(self, key: str) -> PhotoCount | None:
        """None if the entry is absent, or if any part of it is damaged."""
        if not (entry := _read_intact(self._path(key))):
            return None
        with zipfile.ZipFile(io.BytesIO(entry)) as archive:
            stored = json.loads(archive.read("count.json"))
        reason, by_class, box_px, scale, flags, canopy, plant_confidence, in_bunches, condition, clusters = (
            stored
        )
        return PhotoCount(
            reason,
            tuple(by_class),
            box_px and tuple(box_px),
            scale,
            tuple(flags),
            canopy and Canopy(*canopy),
            plant_confidence,
            in_bunches,
            condition and Condition(*condition),
            clusters,
        )

    def berries(self, key: str) -> Detections:
        """Those that were counted."""
        return _detections(self._member(key, "berries.f32"))

    def all_berries(self, key: str) -> Detections:
        """All that were found in the plant's box, with those of the row behind."""
        return _detections(self._member(key, "berries.f32") + self._member(key, "behind.f32"))

    def details(self, key: str) -> Details:
        return Details.from_bytes(self._member(key, "details"))

    def overlay_jpeg(self, key: str) -> bytes:
        return self._member(key, "overlay.jpg")

    def store(self, key: str, counted: Counted) -> None:
        file = io.BytesIO()
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr("count.json", json.dumps(astuple(counted.count)))
            archive.writestr("berries.f32", _table(counted.berries))
            archive.writestr("behind.f32", _table(counted.berries_behind))
            archive.writestr("overlay.jpg", counted.overlay_jpeg)
            archive.writestr("details", counted.details)
        write_whole(self._path(key), _with_checksum(self._path(key), file.getvalue()), sync=False)

    def likenesses(self) -> dict[str, Likeness | None]:
        """How pairs of photos compared in an earlier run."""
        stored = json.loads(_read_intact(self._likenesses_path) or "{}")
        return {pair: found and Likeness(*found) for pair, found in stored.items()}

    def store_likenesses(self, by_pair: Mapping[str, Likeness | None]) -> None:
        data = json.dumps({pair: found and astuple(found) for pair, found in by_pair.items()}).encode()
        write_whole(self._likenesses_path, _with_checksum(self._likenesses_path, data), sync=False)

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.{VERSION}.zip"

    def _member(self, key: str, name: str) -> bytes:
        with zipfile.ZipFile(self._path(key)) as archive:
            return archive.read(name)

    def _sha256_path(self, photo: Path) -> Path:
        status = photo.stat()
        return (
            self._folder
            / f"{fingerprint(photo, status.st_size, status.st_mtime_ns, status.st_ctime_ns)}.sha256"
        )


def _table(berries: Detections) -> bytes:
    return (
        np.column_stack([berries.boxes_px, berries.confidences, berries.class_ids])
        .astype(np.float32)
        .tobytes()
    )


def _detections(stored: bytes) -> Detections:
    table = np.frombuffer(stored, np.float32).reshape(-1, 6)
    return Detections.of(table[:, :4], table[:, 4], table[:, 5])


def _with_checksum(path: Path, data: bytes) -> bytes:
    """The checksum goes first, which a zip allows. It covers the name, so that swapped entries show too."""
    return sha256_of(path.name.encode() + data).encode() + data


def _read_intact(path: Path) -> bytes | None:
    stored = path.read_bytes() if path.exists() else b""
    data = stored[CHECKSUM_BYTES:]
    return data if stored == _with_checksum(path, data) else None
