"""Making a stored calibration again from its own photos, with today's way of counting."""

import os
import shlex
import subprocess
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, takewhile, zip_longest
from pathlib import Path

from edge.calibration.calibration import Calibration, Pick, Picked
from edge.calibration.file import HARVEST_NAME, PICKED_NAME
from edge.calibration.fitting import calibration_of_picks
from edge.card.find import CardFile, printable
from edge.card.photos import CardPhoto
from edge.common.errors import InputError
from edge.common.files import sha256_of
from edge.common.weights import Weights
from edge.photos.fruit import Fruit
from edge.photos.method import CountSettings, Method, Region
from edge.surveys.bushes import Bush
from edge.surveys.corrections import NO_CORRECTION, Corrections
from edge.surveys.survey import Surveys


@dataclass(frozen=True)
class StoredPicks:
    """The picks of a calibration file, with the files on today's cards that are their photos."""

    path: Path
    found: Sequence[Calibration]
    """The calibrations whose photos are on the cards."""
    elsewhere: Sequence[Calibration]
    files: dict[str, list[CardFile]]
    """Each photo and its copies, by SHA-256."""

    @property
    def picks(self) -> list[Pick]:
        return [pick for calibration in self.found for pick in calibration.picks]

    @property
    def linked_views(self) -> dict[CardFile, str]:
        """The photos that are views of one bush, each with that bush's name."""
        linked, names = dict[CardFile, str](), set[str]()
        for pick in (pick for pick in self.picks if len(pick.photos) > 1):
            # Two plans, or two dates, can each have a bush of this name.
            name = f"{pick.bush} {pick.photo_sha256s[0][:6]}" if pick.bush in names else pick.bush
            names.add(name)
            linked |= {file: name for sha256 in pick.photo_sha256s for file in self.files.get(sha256, [])}
        return linked

    def with_own_corrections(self, corrections: Corrections) -> Corrections:
        """The corrections, with the picks' own boxes and hand counts wherever there are no new ones."""
        merged = dict(corrections)
        for pick in self.picks:
            for sha256, box_px, counts in zip_longest(
                pick.photo_sha256s, pick.drawn_boxes_px, pick.hand_counts
            ):
                for file in self.files.get(sha256, []) if box_px or counts else ():
                    new = merged.get(file, NO_CORRECTION)
                    merged[file] = replace(
                        new, box_px=new.box_px or box_px, hand_counts=new.hand_counts or counts
                    )
        return merged

    @property
    def notes(self) -> list[str]:
        notes = [
            f"The calibration of {each.cultivar or 'no named cultivar'} is not recomputed, "
            "as its photos are not on these cards."
            for each in self.elsewhere
        ]
        for pick in self.picks:
            for name, sha256 in zip(pick.photos, pick.photo_sha256s, strict=True):
                if sha256 not in self.files:
                    notes.append(f"{pick.bush} is recomputed without {name}, which is not on these cards.")
        return notes


def find_stored_picks(
    path: Path, calibrations: Sequence[Calibration], photos: Sequence[CardPhoto], settings: CountSettings
) -> StoredPicks:
    picks = [pick for calibration in calibrations for pick in calibration.picks]
    if not picks:
        raise InputError(
            f"{path}: it keeps no picked {settings.fruit.plants}; "
            f"{how_to_recompute(path, calibrations, settings)}"
        )
    files = _files_of(picks, photos)

    def is_here(pick: Pick) -> bool:
        return any(sha256 in files for sha256 in pick.photo_sha256s)

    found = [each for each in calibrations if any(map(is_here, each.picks))]
    for pick in [pick for each in found for pick in each.picks] or picks:
        if not is_here(pick):
            raise InputError(
                f"{path}: its photo {pick.photos[0]} is not on these cards; "
                "count the card that it was made from."
            )
    return StoredPicks(path, found, [each for each in calibrations if each not in found], files)


def _files_of(picks: Sequence[Pick], photos: Sequence[CardPhoto]) -> dict[str, list[CardFile]]:
    """Files with the picks' names are read first. The rest of a card is read only if one has been renamed."""
    wanted = {sha256 for pick in picks for sha256 in pick.photo_sha256s}
    names = {Path(name).name.casefold() for pick in picks for name in pick.photos}
    files = defaultdict(list)
    for has_its_name in (True, False):
        for file in (photo.file for photo in photos if not photo.fault and photo.file.path.is_file()):
            is_candidate = (Path(file.name).name.casefold() in names) == has_its_name
            if is_candidate and (sha256 := sha256_of(file.path)) in wanted:
                files[sha256].append(file)
        if len(files) == len(wanted):
            break
    return dict(files)


def stored_berries(stored: StoredPicks, surveys: Surveys) -> dict[Bush, Picked]:
    """The berries that were picked from each of today's bushes."""
    return {_bush_of(pick, stored, surveys): Picked.of(pick) for pick in stored.picks}


def recompute(
    stored: StoredPicks, surveys: Surveys, method: Method, fruit: Fruit, made_from: tuple[str, ...]
) -> tuple[Calibration, ...]:
    """Each keeps its own bushes and cultivar, so that neither the plan nor the field file is needed."""
    groups: dict[tuple[str, bool], tuple[str | None, dict[Bush, Picked]]] = {}
    for calibration in stored.found:
        for pick in calibration.picks:
            bush = _bush_of(pick, stored, surveys)
            cultivar = (bush.block and bush.block.cultivar) or calibration.cultivar
            kind = (cultivar or "").casefold(), calibration.per_metre
            groups.setdefault(kind, (cultivar, {}))[1][bush] = Picked.of(pick)
    # Without the plan, the blocks of several cultivars make one survey, which no one's picks stand for.
    blocks = [{bush.block and bush.block.name for bush in picked} for _, picked in groups.values()]
    are_apart = sum(map(len, blocks)) == len(set().union(*blocks))
    fresh = [
        calibration_of_picks(
            picked, surveys if are_apart else None, cultivar, per_metre, method, fruit, made_from
        )
        for (_, per_metre), (cultivar, picked) in groups.items()
    ]
    earlier = {sha256: pick for pick in stored.picks for sha256 in pick.photo_sha256s}
    return tuple(
        replace(each, picks=tuple(_with_known_place(pick, earlier) for pick in each.picks)) for each in fresh
    )


def _with_known_place(pick: Pick, earlier: dict[str, Pick]) -> Pick:
    """Without its plan, a photo tells less of where its bush is than the stored pick does."""
    old = next(earlier[sha256] for sha256 in pick.photo_sha256s if sha256 in earlier)
    if pick.sample_point:
        return pick
    return replace(pick, bush=old.bush, position=old.position or pick.position, sample_point=old.sample_point)


def _bush_of(pick: Pick, stored: StoredPicks, surveys: Surveys) -> Bush:
    for sha256 in pick.photo_sha256s:
        if sha256 in surveys.bush_by_sha256:
            return surveys.bush_by_sha256[sha256]
    files = [file for sha256 in pick.photo_sha256s for file in stored.files.get(sha256, [])]
    reason = next(view.reason for view in surveys.views if view.file in files)
    raise InputError(
        f"{stored.path}: its photo {pick.photos[0]} is now skipped ({reason}); "
        "give it a box in overrides.csv."
    )


def cards_of(calibration: Calibration) -> list[str]:
    return list(takewhile(lambda word: not word.startswith("--"), calibration.made_from))


def how_to_recompute(path: Path, calibrations: Sequence[Calibration], settings: CountSettings) -> str:
    """The command that makes these calibrations again for counts with these settings, and what to do then."""
    from_harvest = not any(each.picks for each in calibrations)
    arguments = list(dict.fromkeys(each.made_from for each in calibrations if each.made_from))
    if arguments and from_harvest:
        words = list(arguments[0])
    elif arguments:
        words = [*dict.fromkeys(chain(*map(cards_of, calibrations))), "--picked", str(path)]
    else:
        words = ["CARD", *(("--harvest", "harvest.csv") if from_harvest else ("--picked", str(path)))]
    options = {
        "--region": settings.region != Region.CROP and settings.region,
        "--weights": settings.weights != Weights.STANDARD and settings.weights,
        "--berry-model": settings.berry_model,
        "--bush-model": settings.bush_model,
        "--backend": settings.backend != "auto" and settings.backend,
        "--out": (out := path.parent / "recomputed"),
    }
    words += [str(word) for option, value in options.items() if value for word in (option, value)]
    command = subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
    card = "" if arguments else ", where CARD is the card that it was made from, with its --plan or --field"
    made = out / (HARVEST_NAME if from_harvest else PICKED_NAME)
    return printable(f"recompute it with `{settings.fruit.command} {command}`{card}, and then use {made}.")
