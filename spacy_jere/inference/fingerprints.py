"""Fingerprints that tell whether an output may be resumed.

`.progress` files store them, so the fields that they cover and their order are a stored format.
"""

import json
from collections.abc import Iterable
from hashlib import file_digest, sha256
from pathlib import Path
from zlib import crc32

from spacy.util import get_package_path, is_package

from ..data.readers.documents.entries import Document, Entry, InputOptions, SymbolRunDocument
from ..data.readers.documents.source import DocumentSource
from ..errors import JereError
from ..files import list_visible_files
from ..pipeline.loading import find_pipeline
from .worker import WorkerConfig


def compute_model_fingerprint(config: WorkerConfig) -> str:
    """Cover the pipeline's files, `threshold` and `coreference`, but not the path or device."""
    model = config.model
    directory = Path(get_package_path(model) if is_package(model) else find_pipeline(model))
    if not (directory / "meta.json").is_file():
        raise JereError(
            f"Cannot load the pipeline '{model}': it has no meta.json. Pass the directory or "
            "package name of a trained pipeline."
        )
    files = (path for path in list_visible_files(directory) if path.suffix != ".pyc")
    threshold = None if config.threshold is None else float(config.threshold)
    suffix = "" if config.coreference else " no-coreference"
    return f"{compute_files_digest(files)} {threshold}{suffix}"


def compute_source_fingerprint(source: DocumentSource, file_count: int) -> str:
    """Cover the content of the first `file_count` files, and their names, which ids contain."""
    files = source.files[:file_count]
    names = json.dumps([source.get_name(path) for path in files])
    return f"{compute_files_digest(files)} {crc32(names.encode())}"


def compute_options_fingerprint(options: InputOptions) -> str:
    return str([options.format, options.text_field, options.id_field])


def encode_entry(entry: Entry) -> bytes:
    """Return what the input digest covers. It excludes a reject's `cause`, which is a message."""
    if isinstance(entry, Document) and not isinstance(entry, SymbolRunDocument):
        return json.dumps([entry.id, entry.text], default=str).encode()
    return json.dumps([entry.location, entry.record], default=str).encode()


def compute_files_digest(files: Iterable[Path]) -> str:
    """Return the SHA-256 of the content of `files`, in order."""
    digest = sha256()
    for path in files:
        with path.open("rb") as file:
            digest.update(file_digest(file, sha256).digest())
    return digest.hexdigest()
