"""Resumable output: the `.progress` file, and the local backend's appends.

A chunk is recorded as pending in `.progress`, appended, and then committed. Bytes past the
committed size are therefore either the pending chunk, which is truncated, or an external change.
"""

import gzip
import json
import os
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from ..data.io.progress import get_progress_path
from ..data.io.streams import GZIP
from ..errors import JereError
from ..files import restrict_mode, write_atomically
from .worker import ChunkResult

REJECTS_SUFFIX = ".rejects"
_FORMAT_VERSION = 1
_REPLACE_HINT = "Choose another output, or pass --force to replace it."
_BLOCK_BYTES, _PREFIX_BYTES = 2**20, 256


class ResumeError(JereError):
    """An existing output cannot be resumed, so only `force` writes to its path."""


class FingerprintError(ResumeError):
    """An existing output was written with other settings."""


class InputPosition(NamedTuple):
    """The number of input entries that were read, and their SHA-256 digest."""

    entry_count: int = 0
    digest: str = ""


class _FileState(NamedTuple):
    """The committed bytes of one output file, and the pending append."""

    size: int = 0
    checksum: int = 0
    pending_size: int = 0
    pending_prefix: str = ""  # in hexadecimal

    @classmethod
    def from_json(cls, values: list[Any]) -> "_FileState":
        size, checksum, pending_size, pending_prefix = values
        return cls(
            size=size, checksum=checksum, pending_size=pending_size, pending_prefix=pending_prefix
        )

    def to_json(self) -> list[Any]:
        return [self.size, self.checksum, self.pending_size, self.pending_prefix]

    def begin_append(self, data: bytes) -> "_FileState":
        return self._replace(pending_size=len(data), pending_prefix=data[:_PREFIX_BYTES].hex())

    def commit_append(self, data: bytes) -> "_FileState":
        return _FileState(size=self.size + len(data), checksum=crc32(data, self.checksum))

    def matches_file(self, path: Path) -> bool:
        if not path.exists():
            return not self.size
        if not path.is_file() or not 0 <= path.stat().st_size - self.size <= self.pending_size:
            return False
        with path.open("rb") as file:
            checksum = 0
            while block := file.read(min(_BLOCK_BYTES, self.size - file.tell())):
                checksum = crc32(block, checksum)
            uncommitted_prefix = file.read(_PREFIX_BYTES).hex()
        return checksum == self.checksum and self.pending_prefix.startswith(uncommitted_prefix)


class OutputCheckpoint:
    """Resume state of `output_path`. The caller must hold its file lock.

    Attributes:
        input_position: The input that the committed output covers.
        counts: The total counts of the committed chunks.
    """

    def __init__(self, output_path: Path, fingerprint: str) -> None:
        self._output_path, self._fingerprint = output_path, fingerprint
        self._paths = output_path, get_rejects_path(output_path)
        self._progress_path = get_progress_path(output_path)
        self._states = [_FileState(), _FileState()]
        self.input_position, self.counts = InputPosition(), Counter[str]()

    def restore(self) -> None:
        """Continue after the committed chunks. Without this call, the output is replaced.

        Raises:
            ResumeError: If the output was modified, or was written with another fingerprint.
        """
        output_path = self._output_path
        progress = read_progress(self._progress_path)
        states = [_FileState.from_json(values) for values in progress.get("files", ())]
        # A deleted output requests a restart, and one without documents has nothing to keep.
        is_restart = not output_path.exists() or not progress.get("counts", {}).get("documents")
        for index, path in enumerate(self._paths):
            # A restart that was killed leaves an empty file.
            needs_check = not is_restart or (
                path.exists() and (not progress or path.stat().st_size)
            )
            if needs_check and not (states and states[index].matches_file(path)):
                raise create_modified_error(path)
        if is_restart:
            return
        if progress["made_with"] != self._fingerprint:
            error = create_mismatch_error(
                output_path, "model, threshold, coreference, format or field"
            )
            raise FingerprintError(str(error))
        entry_count, digest = progress["read"]
        self.input_position = InputPosition(entry_count=entry_count, digest=digest)
        self.counts, self._states = Counter(progress["counts"]), states

    def append_chunk(self, result: ChunkResult, input_position: InputPosition) -> None:
        """Append and commit `result`, whose last entry is at `input_position`."""
        records = result.records
        if self._output_path.suffix == GZIP:  # concatenated gzip members are a valid gzip file
            records = gzip.compress(records, compresslevel=6, mtime=0)
        appends = list(zip(self._paths, self._states, (records, result.rejects), strict=True))
        self._truncate_uncommitted()
        self._save_progress([state.begin_append(data) for _, state, data in appends])
        for path, state, data in appends:
            if data or path == self._output_path:
                path.touch()
                restrict_mode(path, self._output_path)
                _append_bytes(path, data, state.size)
        self.input_position, self.counts = input_position, self.counts + result.counts
        self._states = [state.commit_append(data) for _, state, data in appends]
        self._save_progress(self._states)

    def finish(self) -> None:
        """Record that the output covers the whole input."""
        if not self._states[0].size:  # the input has no document
            self.append_chunk(ChunkResult(b"", b"", Counter()), self.input_position)
        self._truncate_uncommitted()
        self._save_progress(self._states, is_finished=True)

    def _truncate_uncommitted(self) -> None:
        for path, state in zip(self._paths, self._states, strict=True):
            if not state.size and path != self._output_path and not path.is_symlink():
                path.unlink(missing_ok=True)
            elif path.exists():
                if path.stat().st_size != state.size:
                    os.truncate(path, state.size)
                restrict_mode(path, self._output_path)

    def _save_progress(self, states: list[_FileState], *, is_finished: bool = False) -> None:
        progress = {
            "read": [self.input_position.entry_count, self.input_position.digest],
            "counts": self.counts,
            "files": [state.to_json() for state in states],
            "finished": is_finished,
        }
        write_progress(self._progress_path, self._fingerprint, progress, self._output_path)


def get_rejects_path(output_path: Path) -> Path:
    return output_path.with_name(output_path.name + REJECTS_SUFFIX)


def read_progress(path: Path) -> dict[str, Any]:
    """Return the content of a `.progress` file, or `{}` if it does not exist."""
    if not path.exists():
        return {}
    try:
        progress = json.loads(path.read_bytes())
        version = progress["spacy_jere_progress"]
    except (ValueError, KeyError, TypeError) as error:
        raise create_modified_error(path) from error
    if version > _FORMAT_VERSION:
        raise JereError(f"{path} was written by a newer spacy-jere. Upgrade to resume from it.")
    return progress


def write_progress(
    path: Path, fingerprint: str, backend_state: dict[str, Any], output_path: Path
) -> None:
    progress = {"spacy_jere_progress": _FORMAT_VERSION, "made_with": fingerprint} | backend_state
    with write_atomically(path, sidecar_of=output_path) as temporary_path:
        temporary_path.write_text(json.dumps(progress), encoding="utf-8")


def create_modified_error(path: Path) -> ResumeError:
    """Report that `path` is not in the state in which `extract` or `label` left it."""
    if not path.exists():
        return ResumeError(f"{path} is missing. Restore it, or pass --force to restart.")
    return ResumeError(
        f"{path} was modified or was not written by `extract` or `label`. {_REPLACE_HINT}"
    )


def create_mismatch_error(output: Path, settings: str) -> ResumeError:
    """Report that `output` cannot be resumed, since one of `settings` differs."""
    return ResumeError(f"{output} was written with a different {settings}. {_REPLACE_HINT}")


def _append_bytes(path: Path, data: bytes, committed_size: int) -> None:
    try:
        with path.open("ab") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
    except BaseException:
        if path.exists():
            os.truncate(path, committed_size)  # removes a partial line
        raise
