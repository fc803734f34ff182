"""Turns results into one web page that needs no other file and no network.

  tfcap report RESULTS --output=report.html [--images=DIR] [--corrections=FILE]
  tfcap report OURS BASELINE --output=rate.html [--sample=N] [--labels=FILE]
  tfcap report OURS BASELINE --ratings=FILE... --output=table.html

RESULTS is what `tfcap caption` wrote. Two such files give a page for rating their captions blind,
side by side; with the files that raters saved from it, they give the table of preferences.
"""

from absl import flags

from tfcap.bin import command, shared_flags
from tfcap.errors import TfcapError
from tfcap.reports import pages, preferences, report, side_by_side

_OUTPUT = flags.DEFINE_string("output", None, "The .html file to write.", required=True)
_OVERWRITE = shared_flags.overwrite()
_IMAGES = shared_flags.photo_folder()
_CORRECTIONS = shared_flags.corrections()
_TITLE = flags.DEFINE_string("title", None, "The report's heading.")
_THUMBNAILS = flags.DEFINE_integer(
    "thumbnails", report.THUMBNAILS, "The most photos that the report shows.", lower_bound=0
)
_SAMPLE = flags.DEFINE_integer(
    "sample", side_by_side.SAMPLE, "The most photos on the rating page.", lower_bound=1
)
_SEED = flags.DEFINE_integer("seed", 0, "Decides the rating page's photos, order and sides.")
_LABELS = shared_flags.labels()
_RATINGS = flags.DEFINE_multi_string("ratings", [], "A file that a rater saved; repeatable.")


def main(paths: list[str]) -> None:
    output, overwrite = _OUTPUT.value, _OVERWRITE.value
    if _RATINGS.value and len(paths) >= 2:
        _refuse("the table of ratings", _TITLE, _THUMBNAILS, _CORRECTIONS)
        # The shell turns `--ratings saved/*.json` into one value and further paths.
        ours, baseline, *more = paths
        saved = [*_RATINGS.value, *more]
        print(preferences.write_preferences(ours, baseline, saved, output, overwrite=overwrite))
        command.tell(f"Wrote the table to {output}.")
    elif len(paths) == 2:
        _refuse("a rating page", _TITLE, _THUMBNAILS, _CORRECTIONS)
        photos = side_by_side.write_rating_page(
            paths[0],
            paths[1],
            output,
            _IMAGES.value,
            labels=_LABELS.value,
            sample=_SAMPLE.value,
            seed=_SEED.value,
            overwrite=overwrite,
        )
        command.tell(f"Wrote {pages.counted(photos, 'photo')} to {output}. Send it to each rater.")
    elif len(paths) == 1:
        _refuse("the report on one file of results", _SAMPLE, _SEED, _LABELS, _RATINGS)
        report.write_report(
            paths[0],
            output,
            _IMAGES.value,
            corrections=_CORRECTIONS.value,
            title=_TITLE.value,
            thumbnails=_THUMBNAILS.value,
            overwrite=overwrite,
        )
        command.tell(f"Wrote the report to {output}.")
    else:
        raise TfcapError("Name one file of results, or two to compare. See `tfcap report --help`.")


def _refuse(page: str, *holders: flags.FlagHolder) -> None:
    for holder in holders:
        if holder.present:
            raise TfcapError(
                f"--{holder.name} does not apply to {page}. See `tfcap report --help`."
            )


if __name__ == "__main__":
    command.run(main, takes_paths=True)
