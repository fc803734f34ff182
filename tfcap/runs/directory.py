"""The files of a run. Finding them needs no TensorFlow."""

import dataclasses
from pathlib import Path

from tfcap.errors import TfcapError
from tfcap.schema.backbones import SMOLVLM
from tfcap.schema.run_info import FORMAT_VERSION, RunInfo
from tfcap.storage import files
from tfcap.storage.files import Location

STARTER = "starter"


@dataclasses.dataclass(frozen=True)
class RunDirectory:
    """A folder that holds a model, and all that is needed to go on training it."""

    path: Location

    @classmethod
    def starter(cls) -> RunDirectory:
        return cls(Path(__file__).parents[1] / STARTER)

    @classmethod
    def trained(cls, path: files.PathLike | Location) -> RunDirectory:
        """Returns the run at `path`, if it has weights. `starter` is the one in the package."""
        run = cls(files.locate(path))
        if path == STARTER:
            cls.require_absent(STARTER)
            run = cls.starter()
        if path == SMOLVLM and not run.info.is_file():
            raise TfcapError(
                "SmolVLM serves `caption` and `export`, and is no run. To measure it, give its "
                "captions to `tfcap score`."
            )
        if not run.info.is_file():
            raise TfcapError(
                f"{run.path} is not a tfcap run, since it has no {run.info.name}. "
                "Give the folder that `tfcap train --run_dir` wrote."
            )
        if not run.weights.is_file():
            raise TfcapError(
                f"{run.path} has no {run.weights.name} yet. Run the same `tfcap train` again."
            )
        return run

    @classmethod
    def require_absent(cls, name: str) -> None:
        """Refuses the name of one of tfcap's models where it is also that of a user's run."""
        if cls(Path(name)).info.is_file() and not Path(name).samefile(str(cls.starter().path)):
            raise TfcapError(
                f"'{name}' could be the {name} model or the run in this folder. Write ./{name} "
                "for the run, or rename it."
            )

    def read_info(self) -> RunInfo:
        return files.read_versioned(self.info, RunInfo, FORMAT_VERSION)

    def copy_model(self, target: RunDirectory) -> None:
        """Copies all that captioning needs. run.json comes last, and marks the rest as whole."""
        for held, copy in ((self.parent, target.parent), (self.judge, target.judge)):
            if held.info.exists():
                held.copy_model(copy)
        parts = (self.config, self.vocabulary, self.labeller, self.concepts, self.weights)
        for path in (*parts, self.history, self.info):
            if path.exists():
                with files.replacing(target.path / path.name) as scratch:
                    scratch.write_bytes(path.read_bytes())

    @property
    def parent(self) -> RunDirectory:
        """A fine-tuned run's own copy of the model that it started from."""
        return RunDirectory(self.path / "parent")

    @property
    def judge(self) -> RunDirectory:
        """Its own copy of the starter, for `search.match`, so that no later starter changes it."""
        return RunDirectory(self.path / "judge")

    @property
    def info(self) -> Location:
        return self.path / "run.json"

    @property
    def config(self) -> Location:
        return self.path / "config.toml"

    @property
    def vocabulary(self) -> Location:
        return self.path / "vocabulary.json"

    @property
    def weights(self) -> Location:
        return self.path / "weights.npz"

    @property
    def labeller(self) -> Location:
        return self.path / "labeller.npz"

    @property
    def concepts(self) -> Location:
        return self.path / "concepts.npz"

    @property
    def history(self) -> Location:
        return self.path / "history.json"

    @property
    def checkpoints(self) -> Location:
        return self.path / "checkpoints"

    @property
    def tensorboard(self) -> Location:
        return self.path / "tensorboard"
