"""The page that sums up a file of results."""

import dataclasses
import itertools
import logging
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from tfcap import progress
from tfcap.errors import TfcapError
from tfcap.readers import corrections as saved
from tfcap.readers.results import read_results
from tfcap.reports import actions, brands, pages, review
from tfcap.reports.pairs import key_of
from tfcap.reports.photos import Photos, Thumbnail
from tfcap.schema.results import Result, doubt_about
from tfcap.storage.files import PathLike
from tfcap.text import mentions, unbranding

_log = logging.getLogger(__name__)

THUMBNAILS = 300
_SIZE = 320
_PROFILES, _EXAMPLES, _TRIPLES = 30, 4, 5
# The page has a caption ready for each way of removing this many brands from it.
_MOST_SAID = 4


@dataclasses.dataclass(frozen=True)
class _Profile:
    """One brand's section, or that of all the photos where there are no brands."""

    share: brands.Share
    actions: actions.Actions | None
    ratings: dict[str, brands.MeanRating]
    examples: list[int]


def write_report(
    results: PathLike,
    output: PathLike,
    images: PathLike | None = None,
    *,
    corrections: Sequence[PathLike] = (),
    title: str | None = None,
    thumbnails: int = THUMBNAILS,
    overwrite: bool = False,
) -> None:
    """Writes one self-contained page.

    Args:
        results: What `tfcap caption` wrote.
        output: The `.html` file.
        images: The photos' folder, if their paths start neither here nor beside `results`.
        corrections: Files that an earlier report on these results has saved.
        title: The page's heading.
        thumbnails: The most photos that the page shows. Every row is listed all the same.
        overwrite: Replaces even a page that is not as tfcap left it.
    """
    source, page = Path(results), Path(output)
    pages.check_page(page, [source, *corrections], overwrite)
    rows = read_results(source, corrections)
    photos = Photos(source, (row.image for row in rows), Path(images) if images else None)
    shares, checks = brands.shares(rows), review.review(rows)
    done = [index for index, row in enumerate(rows) if not row.error]
    groups = shares[:_PROFILES] or (
        [brands.Share("All photos", done, len(done), len(done))] if done else []
    )
    doubtful = list(checks.doubtful)

    # Round-robin, so that every brand gets one before the doubtful photos get theirs.
    examples = (group.rows[n] for n in range(_EXAMPLES) for group in groups if n < len(group.rows))
    wanted = [*itertools.islice(examples, len(groups)), *doubtful, *examples, *done]
    pictures = _thumbnails(rows, wanted, photos, thumbnails)
    if thumbnails and done and not pictures:
        _log.warning("Found no photos, such as %s. Give their folder with --images.", rows[0].image)
    # Without brands, examples would only repeat the first photos.
    profiles, no_actions = _profiles(rows, groups, pictures if shares else {}, checks)
    # Examples are in the HTML itself, for viewers that run no scripts, and are not held twice.
    inlined = {row for profile in profiles for row in profile.examples}
    cells = [_row(row, photos, checks.doubtful.get(n)) for n, row in enumerate(rows)]
    pages.write_page(
        "report",
        page,
        overwrite,
        title=title or ("Brands in your photos" if shares else "Your photos, captioned"),
        source=source.name,
        rows=rows,
        done=len(done),
        branded=len({row for share in shares for row in share.rows}),
        corrected=sum(isinstance(row, saved.Corrected) for row in rows),
        shares=shares,
        axis=math.ceil(20 * shares[0].interval.high) / 20 if shares else 1,
        profiles=profiles,
        most_triples=_TRIPLES,
        fewest_photos=actions.FEWEST_PHOTOS,
        no_actions=no_actions,
        ratings=brands.mean_ratings(rows[index] for index in done),
        checks=checks,
        rules=review,
        pictures=pictures,
        data={
            "format": saved.FORMAT,
            "page": key_of(cells),
            "rows": cells,
            "failed": checks.failed,
            "doubtful": doubtful,
            "brands": [share.name for share in shares],
            "pictures": {
                row: one._replace(url="") if row in inlined else one
                for row, one in pictures.items()
            },
        },
    )


def _thumbnails(
    rows: Sequence[Result], wanted: Iterable[int], photos: Photos, most: int
) -> dict[int, Thumbnail]:
    # The tries are bounded too, or every row of a file without its photos would be looked for.
    tries = list(dict.fromkeys(wanted))[: 4 * most]
    made = ((row, photos.thumbnail(rows[row].image, _SIZE)) for row in tries)
    found = itertools.islice(((row, url) for row, url in made if url), min(most, len(tries)))
    return dict(iter(progress.bar(found, "Thumbnails", "photo", min(most, len(tries)))))


def _profiles(
    rows: Sequence[Result],
    groups: Sequence[brands.Share],
    pictures: dict[int, Thumbnail],
    checks: review.Review,
) -> tuple[list[_Profile], str | None]:
    """Also returns why there are no triples, if they cannot be had."""
    # A caption tells of the photo's subject, and so not of a brand in the background.
    sound = {
        group.name: [
            rows[n] for n in sorted(group.rows[: group.leading]) if n not in checks.doubtful
        ]
        for group in groups
    }
    told: Sequence[actions.Actions | None]
    try:
        told, problem = actions.count_actions(sound), None
    except TfcapError as error:
        told, problem = [None] * len(groups), str(error)
        _log.warning("The report lacks who does what. %s", problem)
    shown = ([row for row in group.rows if row in pictures][:_EXAMPLES] for group in groups)
    ratings = (brands.mean_ratings(rows[row] for row in group.rows) for group in groups)
    return list(map(_Profile, groups, told, ratings, shown, strict=False)), problem


def _row(result: Result, photos: Photos, doubts: list[str] | None) -> dict[str, object]:
    """What the page's script needs of a row, without what is empty."""
    name, caption = photos.name(result.image), result.caption or ""
    is_corrected, own = isinstance(result, saved.Corrected), result.all_brands
    # Rounded down, so that a doubtful confidence never shows as the limit itself.
    found = {
        one.name: (None if is_corrected else math.floor(100 * one.confidence + 1e-9) / 100, one.box)
        for one in result.brands
    }
    said = list(dict.fromkeys(own[one.name] for one in mentions.find(caption, own)))[:_MOST_SAID]
    subsets = (
        [one for n, one in enumerate(said) if bits >> n & 1] for bits in range(2 ** len(said))
    )
    about_brands = set(map(doubt_about, own))
    cells = {
        "image": name,
        "key": saved.key_of(result),
        "caption": caption,
        "said": said,
        "without": said and [unbranding.without(caption, some) for some in subsets][1:],
        "names": [(one.name, one.type, one.source) for one in result.names],
        "brands": [] if result.error else [(one, *found.get(one, (None, None))) for one in own],
        "ratings": [(scale, round(one.expected, 1)) for scale, one in result.ratings.items()],
        "error": result.error and _without_path(result.error, result.image, name),
        "unsure": [one for one in doubts or () if one in about_brands],
        "doubts": [one for one in doubts or () if one not in about_brands],
        "corrected": is_corrected,
    }
    return {key: value for key, value in cells.items() if value}


def _without_path(error: str, path: str, name: str) -> str:
    """The system's own messages quote the path, with any backslashes doubled."""
    return error.replace(path, name).replace(repr(path), repr(name))
