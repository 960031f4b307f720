"""Reading a table of known facts."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from spacy.util import logger

from ...data.io.containers import CONTAINER_BY_SUFFIX, CONTAINERS, detect_container
from ...data.io.rows import ColumnSpec, Row, format_columns, normalize_field_name
from ...data.io.streams import get_content_suffix, open_stream
from ...data.readers.table_columns import TRIPLE_ROLES, ColumnRoles
from ...doc.provenance import TextTriple
from ...errors import JereError
from .english import split_name

_HINT = "A table of facts has the columns subject, relation and object"


def read_facts(path: Path, relation_names: Collection[str]) -> list[TextTriple]:
    """Return the distinct facts of a CSV, TSV, JSON, xlsx or Parquet table.

    Relations match `relation_names` regardless of case and separators. A warning counts the rows
    that have another relation or an empty cell.

    Raises:
        JereError: If the table is malformed, or has no fact with one of `relation_names`.
    """
    names = {_fold_relation(name): name for name in relation_names}
    names |= {name: name for name in relation_names}
    facts: dict[TextTriple, None] = {}
    other_relations: Counter[str] = Counter()
    incomplete_count = 0
    for subject, relation, object_ in _read_rows(path):
        if not (subject and relation and object_):
            incomplete_count += 1
        elif name := names.get(relation) or names.get(_fold_relation(relation)):
            facts[subject, name, object_] = None
        else:
            other_relations[relation] += 1
    if not facts:
        found = f"Its relations are {format_columns(other_relations)}" if other_relations else _HINT
        raise JereError(f"{path} has no fact with a relation of the schema. {found}.")
    if other_relations:
        message = "%s: skipped %d rows whose relation is not in the schema: %s"
        logger.warning(message, path, other_relations.total(), format_columns(other_relations))
    if incomplete_count:
        logger.warning("%s: skipped %d rows with an empty cell", path, incomplete_count)
    return list(facts)


def _fold_relation(name: str) -> str:
    return "".join(split_name(name)).lower() or name


def _match_columns(columns: Sequence[str]) -> list[str]:
    roles = ColumnRoles().assign(columns)
    return [roles[role] for role in TRIPLE_ROLES] if roles.keys() >= set(TRIPLE_ROLES) else []


def _read_rows(path: Path) -> Iterator[list[str]]:
    if not path.is_file():
        raise JereError(f"The table of facts {path} is not a file. Check the path.")
    spec = ColumnSpec(TRIPLE_ROLES[:1], _match_columns, hint=_HINT)
    with open_stream(path, on_error="raise") as stream:
        container = CONTAINER_BY_SUFFIX.get(get_content_suffix(path))
        parser = CONTAINERS[container or detect_container(stream, spec) or "csv"]
        yield from (_parse_row(row) for row in parser.read_rows(stream, spec) if type(row) is Row)


def _parse_row(row: Row) -> list[str]:
    fields = row.value if isinstance(row.value, dict) else {}
    cells = {normalize_field_name(key): value for key, value in fields.items()}
    if not (columns := _match_columns(row.columns or list(cells))):
        raise JereError(f"{row.location}: a column is missing. {_HINT}.")
    values = [cells.get(column) for column in columns]
    for column, value in zip(columns, values, strict=True):
        if isinstance(value, dict | list | bool | bytes):
            raise JereError(
                f"{row.location}: {column} must be a string or a number, got {value!r}."
            )
    return ["" if value is None else " ".join(str(value).split()) for value in values]
