"""Reading the `.progress` file that `extract` keeps next to a file, or in a directory of shards."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from spacy.util import logger

from ...errors import JereError

PROGRESS_SUFFIX = ".progress"
_UNFLAGGED_CHUNK_ENTRIES = 1000  # the chunk size of the versions that wrote no `finished` key


def get_progress_path(output_path: Path) -> Path:
    return output_path.with_name(output_path.name + PROGRESS_SUFFIX)


def list_shards(directory: Path) -> list[Path]:
    return sorted(directory.glob(f"part-{'[0-9]' * 8}.jsonl"))


def get_shard_index(shard: Path) -> int:
    return int(shard.stem.removeprefix("part-"))


def check_finished(source: Path) -> None:
    """Raise if `source` is or contains the output of an `extract` that has not finished."""
    if source.is_dir():
        progress_paths = sorted(
            path
            for path in source.rglob(f"*{PROGRESS_SUFFIX}")
            if not any(part.startswith(".") for part in path.relative_to(source).parent.parts)
        )
    else:
        names = [source, source.resolve()] if source.is_symlink() else [source]
        progress_paths = list(map(get_progress_path, names))
    for path in progress_paths:
        output = path.parent / path.name.removesuffix(PROGRESS_SUFFIX)
        if output.exists() and _is_unfinished(output, _read_own_progress(path)):
            raise JereError(
                f"{output} is incomplete: `extract` was interrupted or is still running. Run the "
                f"same `spacy-jere extract` command, or `label`, to resume it. To use it as it "
                f"is, delete {path}, after which it cannot be resumed."
            )


def _read_own_progress(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):
        if "spacy_jere_progress" in (progress := json.loads(path.read_bytes())):
            return progress
    return {}


def _is_unfinished(output: Path, progress: dict[str, Any]) -> bool:
    if not progress:
        return False
    if output.is_dir():
        shards = list_shards(output)
        has_gap = bool(shards) and get_shard_index(shards[-1]) >= len(shards)
        return has_gap or not progress.get("finished", bool(shards))
    if "finished" in progress:
        return not progress["finished"]
    if any(pending_size for _, _, pending_size, _ in progress.get("files", ())):
        return True
    entry_count = progress.get("read", [0])[0]
    if entry_count and not entry_count % _UNFLAGGED_CHUNK_ENTRIES:
        logger.warning(
            "%s ends at a chunk boundary, and the version that wrote it did not record whether it "
            "finished. To be sure, run the same `spacy-jere extract` command again.",
            output,
        )
    return False
