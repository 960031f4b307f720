"""The user's alias table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from ...data.io.containers import CONTAINER_BY_SUFFIX, CONTAINERS, detect_container
from ...data.io.rows import ColumnSpec, Row, normalize_field_name
from ...data.io.streams import get_content_suffix, open_stream
from ...doc.names.parsing import normalize_name
from ...errors import JereError

type Aliases = str | Path | Mapping[str, str]

_COLUMNS = ("alias", "name")
_HINT = "An alias table has the columns alias and name"


def load_aliases(aliases: Aliases | None) -> dict[str, str]:
    """Return the final name of each normalized alias and name.

    Args:
        aliases: A table with the columns `alias` and `name`, or a mapping from alias to name.

    Raises:
        JereError: If a row is invalid, an alias has two names, or aliases form a cycle.
    """
    if aliases is None:
        return {}
    if isinstance(aliases, Mapping):
        return _build_table((f"aliases[{alias!r}]", alias, name) for alias, name in aliases.items())
    return _build_table(_read_rows(Path(aliases)))


def get_alias_files(aliases: Aliases | None) -> list[Path]:
    """Return the absolute path of `aliases` if it is a file, which no output may replace."""
    return [Path(aliases).absolute()] if isinstance(aliases, str | Path) else []


def _match_columns(columns: Sequence[str]) -> list[str]:
    return list(_COLUMNS) if set(_COLUMNS) <= set(columns) else []


def _read_rows(path: Path) -> Iterator[tuple[str, object, object]]:
    if not path.exists() or path.is_dir():
        raise JereError(f"aliases must be a file, got '{path}'. Check the path.")
    spec = ColumnSpec(_COLUMNS[:1], _match_columns, hint=_HINT)
    with open_stream(path, on_error="raise") as stream:
        container = CONTAINER_BY_SUFFIX.get(get_content_suffix(path))
        container = container or detect_container(stream, spec) or "csv"
        for row in CONTAINERS[container].read_rows(stream, spec):
            if isinstance(row, Row):
                fields = row.value if isinstance(row.value, dict) else {}
                cells = {normalize_field_name(key): value for key, value in fields.items()}
                yield str(row.location), cells.get("alias"), cells.get("name")


def _build_table(rows: Iterable[tuple[str, object, object]]) -> dict[str, str]:
    names: dict[str, str] = {}
    locations: dict[str, str] = {}
    for location, alias_cell, name_cell in rows:
        alias = _parse_cell(alias_cell, "alias", location)
        name = _parse_cell(name_cell, "name", location)
        key = normalize_name(alias)
        if normalize_name(names.setdefault(key, name)) != normalize_name(name):
            raise JereError(
                f"{location}: alias {alias!r} has the name {name!r}, but {locations[key]} gives "
                f"it {names[key]!r}. Remove one."
            )
        locations.setdefault(key, location)
    table: dict[str, str] = {}
    for key, name in names.items():
        chain = {key}
        while (target := normalize_name(name)) not in table:
            if normalize_name(names.get(target, name)) == target:
                table[target] = name
            elif target in chain:
                raise JereError(
                    f"{locations[target]}: {name!r} is an alias of its own alias. Remove one."
                )
            else:
                chain.add(target)
                name = names[target]
        table.update(dict.fromkeys(chain, table[target]))
    return table


def _parse_cell(value: object, column: str, location: str) -> str:
    if type(value) is int:
        return str(value)
    if not isinstance(value, str) or not value.strip():
        raise JereError(f"{location}: {column} must be a nonempty string, got {value!r}. {_HINT}.")
    return " ".join(value.split())
