"""The whole job after a flight, as one call."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from edge.calibration.calendar import picking_calendar
from edge.calibration.choice import PvrOptions, choose_pvrs
from edge.calibration.conditions import leave_out_unlike
from edge.calibration.farm import forecast_farm
from edge.calibration.file import PICKED_NAME
from edge.calibration.fitting import calibrate, pick_of
from edge.calibration.harvest import compare_with_harvest
from edge.calibration.outliers import CheckedPicks, check_picks
from edge.calibration.pick_sheet import picked_berries
from edge.calibration.recompute import recompute, stored_berries
from edge.calibration.stripped import at_picked_places, leave_out_stripped
from edge.calibration.to_pick import draw_bushes_to_pick
from edge.calibration.update import with_stored_picks
from edge.card.find import CardFile
from edge.card.photos import CardContents, CardPhoto, read_cards
from edge.common.progress import Progress, no_progress
from edge.count.inputs import UserFiles, command_words, read_user_files
from edge.count.last_run import LastRun, save_last_run
from edge.count.options import Options
from edge.photos.cache import Cache
from edge.photos.counts import Counts, count_photos
from edge.photos.method import CountSettings
from edge.photos.twins import Comparisons, Twin, find_twins
from edge.report.folder import ResultsFolder
from edge.report.lock import sole_use
from edge.report.results import Results
from edge.report.write import write_results
from edge.surveys.corrections import drawn_boxes, worth_counting
from edge.surveys.grouping import group_into_surveys
from edge.surveys.view_checks import check_views
from edge.surveys.views import make_views
from edge.vision.detections import Box


def count_cards(
    cards: Sequence[Path], out: Path, options: Options | None = None, progress: Progress = no_progress
) -> Results:
    """Count the photos on the cards, estimate the yield and write the results into `out`."""
    options = options or Options()
    folder = ResultsFolder(out, cards, options.fruit.command)
    found = read_cards(cards)
    given = read_user_files(options, found, out)

    with sole_use(folder):
        job = Job(cards, found, folder)
        results = job.results(given, progress)
        write_results(results, job.cache, folder, with_boxes=options.boxes)
        save_last_run(LastRun.of(cards, options), folder)
    return results


class Job:
    """The stages for one set of cards and one way of counting.

    Asked again after a correction, it counts and compares only the photos that have changed.
    """

    def __init__(self, cards: Sequence[Path], found: CardContents, folder: ResultsFolder) -> None:
        self.cards, self.found, self.folder = cards, found, folder
        self.cache = Cache(folder.private / "counts")
        self._comparisons = Comparisons(self.cache)
        self._boxes: dict[CardFile, Box | None] = {}
        """The photos of the last count, each with the box that was drawn on it."""
        self._counts: Counts | None = None
        self._settings: CountSettings | None = None
        self._twins: Mapping[CardFile, Twin] = {}

    def results(self, given: UserFiles, progress: Progress = no_progress) -> Results:
        if given.options.count_settings != self._settings:  # the field file may now name other weights
            self._settings, self._counts, self._boxes = given.options.count_settings, None, {}
        photos, drawn = worth_counting(self.found.photos, given.corrections), drawn_boxes(given.corrections)
        boxes = {photo.file: drawn.get(photo.file) for photo in photos}
        if not self._counts or boxes != self._boxes:
            counts = self._count(photos, drawn, given.options, progress)
            self._twins = find_twins(self.found.photos, counts, self._comparisons)
            self._counts, self._boxes = counts, boxes
        out = self.folder.path
        return _results_of(self._counts, self._twins, self.found, given, self.cards, out, given.options)

    def _count(
        self, photos: Sequence[CardPhoto], drawn: Mapping[CardFile, Box], options: Options, progress: Progress
    ) -> Counts:
        earlier = self._counts.by_file if self._counts else {}
        known = {file: earlier[file] for file, box in self._boxes.items() if box == drawn.get(file)}
        new = [photo for photo in photos if photo.file not in known]
        counts = self._counts
        if new or not counts:
            counts = count_photos(
                new, drawn, options.count_settings, self.cache, options.workers, options.cluster, progress
            )
            known |= counts.by_file
        return replace(counts, by_file={photo.file: known[photo.file] for photo in photos})


def _results_of(
    counts: Counts,
    twins: Mapping[CardFile, Twin],
    found: CardContents,
    given: UserFiles,
    cards: Sequence[Path],
    out: Path,
    options: Options,
) -> Results:
    """The stages from the counts to the forecast, which are all quick."""
    fruit, method, stored = options.fruit, counts.method, given.to_recompute
    views = make_views(
        found.photos, given.corrections, counts, given.field, given.manual_plans, given.linked_views, fruit
    )
    surveys = group_into_surveys(check_views(views, twins, fruit), found.records, given.field, fruit)

    made_from = command_words(cards, options, out)
    picked = stored_berries(stored, surveys) if stored else picked_berries(given.pick_rows, surveys, fruit)
    picks = [*given.earlier_picks, *(pick_of(bush, each) for bush, each in picked.items())]
    surveys = leave_out_stripped(surveys, picks)
    update_notes: tuple[str, ...] = ()
    if stored:
        checked = CheckedPicks(picked, notes=())
        calibrations = recompute(stored, surveys, method, fruit, made_from)
    else:
        checked = check_picks(picked, fruit)
        calibrations = calibrate(surveys, checked.usable, method, fruit, made_from)
        updated = with_stored_picks(
            calibrations, surveys, options.calibration, out / PICKED_NAME, method, options.count_settings
        )
        calibrations, update_notes = updated.calibrations, updated.notes

    pvr_options = PvrOptions(options.picked, options.calibration, options.pvr)
    choices = choose_pvrs(
        surveys.by_block_and_date, calibrations, pvr_options, method, options.count_settings
    )
    surveys = leave_out_unlike(surveys, choices.by_survey)
    farm = forecast_farm(surveys, choices, given.deliveries, fruit)
    harvest = compare_with_harvest(farm.forecasts, given.deliveries, method, made_from)
    to_pick = draw_bushes_to_pick(farm, at_picked_places(surveys, picks))

    return Results(
        cards=tuple(cards),
        inputs={name: value for name, value in vars(options).items() if name != "fruit"},
        fruit=fruit,
        method=method,
        surveys=surveys,
        picked={bush: each.berries for bush, each in picked.items()},
        pick_warnings=checked.notes,
        calibrations=(*calibrations, *(stored.elsewhere if stored else ())),
        farm=farm,
        calendar=picking_calendar(farm, given.degree_days, fruit),
        drawn_to_pick=to_pick,
        harvest=harvest,
        notes=found.notes + given.notes + update_notes + choices.notes + harvest.notes,
    )
