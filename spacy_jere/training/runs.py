"""The directory of a training run, and its `run.json`."""

import shutil
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import Any

from spacy.language import Language

from ..data.io.discovery import DOCBIN_SUFFIX
from ..errors import JereError
from ..files import is_temporary_path, restrict_mode, write_json
from ..pipeline.run_layout import (
    BEST_MODEL,
    RUN_RECORD,
    get_pending_path,
    is_finished_run,
    is_unfinished_run,
    read_run_record,
)

# The data checksums and the config text. Two runs with equal recipes are the same run.
type Recipe = dict[str, Any]
SELECTION_KEY = "selection"


class RunDirectory:
    """The files of the run at `path`. A caller that modifies them must hold `path`'s lock."""

    def __init__(self, path: Path) -> None:
        # Archiving renames the directory, and must not rename a link to it.
        self.path = path = path.resolve() if path.is_symlink() else path
        self.model_directory = path / BEST_MODEL
        self.config_path = path / "config.cfg"
        self.checkpoint_path = path / "checkpoint.safetensors"
        self._record_path = path / RUN_RECORD

    @property
    def pending_run(self) -> "RunDirectory":
        """The run that replaces this one when it finishes."""
        return RunDirectory(get_pending_path(self.path))

    def select_training_run(self) -> "RunDirectory":
        """Return the run to train in: `pending_run` if this directory must stay in use."""
        if is_unfinished_run(self.path) or not (
            self._has_files() or self.pending_run.read_recipe()
        ):
            return self
        self.pending_run.check_available([])
        return self.pending_run

    def install_pending_run(self) -> Path | None:
        """If `pending_run` is finished, move it here, and return the earlier run's new path.

        If the process dies between the two renames, `find_pipeline` selects `pending_run`, and the
        next call completes the move.
        """
        if not is_finished_run(self.pending_run.path):
            return None
        pending_path = self.pending_run.path
        for path in (pending_path, *pending_path.rglob("*")):
            restrict_mode(path, self.path / path.relative_to(pending_path))
        archive_path = self.archive_files()
        if self.path.exists():
            shutil.rmtree(self.path)  # it has no files, or it would have been archived
        pending_path.rename(self.path)
        return archive_path

    def get_split_path(self, split_name: str) -> Path:
        return self.path / "corpus" / f"{split_name}{DOCBIN_SUFFIX}"

    def check_available(self, input_paths: Iterable[Path]) -> None:
        """Raise if archiving the directory would move an input, or files that are not a run's."""
        directory = self.path.resolve()
        for path in input_paths:
            if path.resolve().is_relative_to(directory) or directory.is_relative_to(path.resolve()):
                raise JereError(
                    f"The input '{path}' and output_directory '{self.path}' are nested. "
                    "Pass a separate directory."
                )
        if directory.is_file() or Path.cwd().resolve().is_relative_to(directory):
            raise JereError(
                f"output_directory '{self.path}' is a file or contains the working directory. "
                "Pass a new directory."
            )
        if self._has_files() and not self.read_recipe():
            raise JereError(
                f"output_directory '{self.path}' is not empty and has no valid run.json. "
                "Pass an empty directory."
            )

    def is_finished(self, recipe: Recipe) -> bool:
        return self.read_recipe() == recipe and is_finished_run(self.path)

    def read_recipe(self) -> Recipe | None:
        return read_run_record(self.path).get("recipe")

    def write_recipe(self, recipe: Recipe) -> None:
        write_json(self._record_path, {"recipe": recipe})

    def write_selection(self, selection: dict[str, Any]) -> None:
        """Add the time budget's choice of the encoder and the epochs to `run.json`."""
        write_json(self._record_path, read_run_record(self.path) | {SELECTION_KEY: selection})

    def read_result(self) -> dict[str, Any]:
        return read_run_record(self.path)["result"]

    def write_result(self, result: dict[str, Any]) -> None:
        """Mark the run as finished."""
        write_json(self._record_path, read_run_record(self.path) | {"result": result})

    def archive_files(self) -> Path | None:
        """Rename a non-empty directory to the first unused `<path>.<number>`, and return that."""
        if not self._has_files():
            return None
        archive_paths = (self.path.with_name(f"{self.path.name}.{number}") for number in count(1))
        return self.path.rename(next(path for path in archive_paths if not path.exists()))

    def _has_files(self) -> bool:
        return self.path.exists() and not all(map(is_temporary_path, self.path.iterdir()))


def find_saved_split(nlp: Language, split_name: str) -> Path | None:
    """Return a split's DocBin in the run whose best model `nlp` was loaded from, if it exists."""
    if nlp.path is None or (directory := Path(nlp.path).resolve()).name != BEST_MODEL:
        return None
    path = RunDirectory(directory.parent).get_split_path(split_name)
    return path if path.is_file() else None
