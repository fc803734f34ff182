"""SPICE (Anderson et al. 2016), by its authors' Java program."""

import json
import tempfile
from pathlib import Path

import numpy as np

from tfcap.metrics.corpus import Corpus
from tfcap.metrics.java import find_jar, java_version, run_java
from tfcap.metrics.metric import Floats, MetricUnavailable, mean, with_count

# SPICE writes its result through the JavaScript engine that Java 15 removed.
_NEWEST_JAVA = 14
_CORENLP = ("stanford-corenlp-3.6.0.jar", "stanford-corenlp-3.6.0-models.jar")


class Spice:
    """The mean F-score of scene-graph tuples."""

    def statistics(self, corpus: Corpus) -> Floats:
        jar = find_jar("SPICE", "spice/spice-1.0.jar")
        _check_setup(jar)
        items = [
            {"image_id": index, "test": candidate, "refs": references}
            for index, (candidate, references) in enumerate(corpus.tokenized())
        ]
        with tempfile.TemporaryDirectory(prefix="tfcap-spice-") as folder:
            request, answer = Path(folder, "captions.json"), Path(folder, "scores.json")
            request.write_text(json.dumps(items), encoding="utf-8")
            arguments: list[str | Path] = ["-Xmx8G", "-jar", jar, request, "-out", answer]
            run_java("SPICE", [*arguments, "-subset", "-silent"], timeout=600 + 2 * len(items))
            try:
                results = json.loads(answer.read_text(encoding="utf-8"))
                scores = {row["image_id"]: float(row["scores"]["All"]["f"]) for row in results}
                return with_count(np.array([scores[index] for index in range(len(items))]))
            except OSError, ValueError, KeyError, TypeError:
                raise MetricUnavailable(
                    "SPICE was left out: Java did not give a score for every image. "
                    "Run `pip install --force-reinstall pycocoevalcap`."
                ) from None

    def aggregate(self, totals: Floats) -> dict[str, Floats]:
        return {"spice": mean(totals)}


def _check_setup(jar: Path) -> None:
    """Names every problem at once, so that nobody downloads CoreNLP only to meet the next."""
    problems = []
    version = java_version("SPICE")
    if version is not None and version > _NEWEST_JAVA:
        problems.append(
            f"Java {version} is too new for it: put Java 8 to {_NEWEST_JAVA} first on the PATH."
        )
    if not all((jar.parent / "lib" / name).is_file() for name in _CORENLP):
        problems.append(
            "Stanford CoreNLP 3.6.0 is missing: download it with "
            "`python -m pycocoevalcap.spice.get_stanford_models`."
        )
    if problems:
        raise MetricUnavailable(" ".join(["SPICE was left out.", *problems]))
