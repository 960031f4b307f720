"""The relation schema: the relations and entity types that a teacher or an annotator labels."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

import yaml

from ..errors import JereError
from .io.streams import get_content_suffix, open_stream
from .io.surrogates import has_lone_surrogate
from .records import Location, is_no_relation

BUILT_IN_TYPES = ("person", "organization", "location")
_PLACEHOLDER = re.compile(r"\{(subject|object)\}")
_NULL_TAG = "tag:yaml.org,2002:null"


@dataclass(frozen=True)
class EntityType:
    """An entity type of a schema.

    Attributes:
        name: The label of its spans.
        description: What the type denotes, or "".
        terms: Its known names, from the schema's list or term file.
    """

    name: str
    description: str = ""
    terms: tuple[str, ...] = ()


@dataclass(frozen=True)
class RelationType:
    """A relation of a schema.

    Attributes:
        name: The label of its triples.
        subject_types: The valid types of the subject. If empty, every type is valid.
        object_types: The valid types of the object. If empty, every type is valid.
        description: What the relation states, or "".
        templates: Sentences that state it, each with `{subject}` and `{object}`. May be empty.
    """

    name: str
    subject_types: tuple[str, ...] = ()
    object_types: tuple[str, ...] = ()
    description: str = ""
    templates: tuple[str, ...] = ()

    def accepts_types(self, subject_type: str, object_type: str) -> bool:
        """Return whether the relation can hold between entities of these types."""
        return (not self.subject_types or subject_type in self.subject_types) and (
            not self.object_types or object_type in self.object_types
        )


@dataclass(frozen=True)
class RelationSchema:
    """The content of a schema file.

    Attributes:
        relations: The relations by name, in file order.
        entity_types: The types by name: those under `entities`, and then the `BUILT_IN_TYPES`
            that a relation names. It is empty for a bare list of relations.
    """

    relations: Mapping[str, RelationType]
    entity_types: Mapping[str, EntityType] = field(default_factory=dict)

    def serialize(self) -> str:
        """Return the content as JSON. Fingerprints cover it, so its layout is a stored format."""
        relations = [
            [r.name, r.subject_types, r.object_types, r.description, r.templates]
            for r in self.relations.values()
        ]
        types = [[t.name, t.description, t.terms] for t in self.entity_types.values()]
        return json.dumps([relations, types])


def fill_template(template: str, subject: str, object_: str) -> str:
    """Replace `{subject}` and `{object}`. Braces in the arguments are not interpreted."""
    return _PLACEHOLDER.sub(lambda match: subject if match[1] == "subject" else object_, template)


def read_schema(path: str | Path) -> RelationSchema:
    """Read a YAML or JSON schema, and the term files that it names relative to its directory.

    Raises:
        JereError: If a file cannot be read or the schema is invalid. The message has the line.
    """
    return _SchemaParser(Path(path)).parse_schema()


def _read_text(path: Path) -> str:
    with open_stream(path, on_error="raise") as stream:
        return stream.read_all()


class _SchemaParser:
    """Reads YAML nodes, which have line numbers and keep names such as `no` as strings."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def parse_schema(self) -> RelationSchema:
        root = self._compose_root()
        is_bare_list = isinstance(root, yaml.SequenceNode)
        sections = (
            {"relations": root}
            if is_bare_list
            else self._parse_fields(root, "the schema", ("entities", "relations"))
        )
        types = {
            name: self._parse_entity_type(name, value)
            for name, _, value in self._parse_entries(sections.get("entities"), "entities")
        }
        relations = {}
        for name, key, value in self._parse_entries(sections.get("relations"), "relations"):
            if is_no_relation(name):
                raise self._create_error(key, f"'{name}' means no relation. Remove it")
            relations[name] = self._parse_relation(name, value, types)
        if not relations:
            raise self._create_error(
                sections.get("relations", root), "no relations. List their names under `relations`"
            )
        for relation in relations.values():
            for name in (*relation.subject_types, *relation.object_types):
                types.setdefault(name, EntityType(name))
        return RelationSchema(relations, types)

    def _compose_root(self) -> yaml.Node:
        if not self._path.is_file():
            raise JereError(f"The schema {self._path} is not a file. Pass a YAML or JSON file.")
        text = _read_text(self._path)
        if get_content_suffix(self._path) == ".json":
            text = text.replace("\t", " ")  # YAML forbids tabs as indentation
        try:
            root = yaml.compose(text, yaml.SafeLoader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise JereError(
                f"{Location(self._path, line)}: invalid YAML or JSON ({error.problem}). Check the "
                "indentation, and quote any value that starts with { or contains a colon."
            ) from error
        except yaml.reader.ReaderError as error:
            location = Location(self._path, text.count("\n", 0, error.position) + 1)
            raise JereError(f"{location}: a control character. Remove it.") from error
        except RecursionError as error:
            raise JereError(f"{self._path} is nested too deeply to be a schema.") from error
        if root is None:
            raise JereError(f"{self._path} is empty. List the relation names under `relations`.")
        return root

    def _parse_entity_type(self, name: str, node: yaml.Node | None) -> EntityType:
        fields = self._parse_fields(node, f"the entity type '{name}'", ("description", "terms"))
        terms_node = fields.get("terms")
        if isinstance(terms_node, yaml.ScalarNode):
            terms = self._read_terms(terms_node)
        else:
            terms = [self._parse_string(item, "a term") for item in _get_items(terms_node)]
        return EntityType(name, self._parse_description(fields), tuple(dict.fromkeys(terms)))

    def _read_terms(self, node: yaml.Node) -> list[str]:
        path = self._path.parent / self._parse_string(node, "terms")
        if not path.is_file():
            raise self._create_error(
                node, f"the term file {path} does not exist. Name a file, or write a list of terms"
            )
        if not (
            terms := [term for line in _read_text(path).splitlines() if (term := line.strip())]
        ):
            raise self._create_error(node, f"the term file {path} is empty. Write one term a line")
        return terms

    def _parse_relation(
        self, name: str, node: yaml.Node | None, types: Collection[str]
    ) -> RelationType:
        keys = ("subject", "object", "description", "templates")
        fields = self._parse_fields(node, f"the relation '{name}'", keys)
        return RelationType(
            name=name,
            subject_types=self._parse_type_names(fields.get("subject"), types),
            object_types=self._parse_type_names(fields.get("object"), types),
            description=self._parse_description(fields),
            templates=tuple(map(self._parse_template, _get_items(fields.get("templates")))),
        )

    def _parse_type_names(self, node: yaml.Node | None, types: Collection[str]) -> tuple[str, ...]:
        names, valid_names = [], [*types, *BUILT_IN_TYPES]
        for item in _get_items(node):
            if (name := self._parse_string(item, "an entity type")) not in valid_names:
                raise self._create_error(
                    item,
                    f"unknown entity type '{name}'.{_suggest_name(name, valid_names)} Only "
                    f"{', '.join(BUILT_IN_TYPES)} need no entry under `entities`",
                )
            names.append(name)
        return tuple(dict.fromkeys(names))

    def _parse_template(self, node: yaml.Node) -> str:
        template = self._parse_string(node, "a template")
        if set(re.findall(r"\{([^{}]*)\}", template)) != {"subject", "object"}:
            raise self._create_error(
                node,
                f"the template {template!r} must contain {{subject}} and {{object}}, and no other "
                "placeholder",
            )
        return template

    def _parse_description(self, fields: Mapping[str, yaml.Node]) -> str:
        node = fields.get("description")
        return "" if node is None else self._parse_string(node, "description", allow_empty=True)

    def _parse_entries(
        self, node: yaml.Node | None, section: str
    ) -> list[tuple[str, yaml.Node, yaml.Node | None]]:
        """Return the name, key node and value node of each entry of a mapping or a list."""
        if isinstance(node, yaml.ScalarNode):
            raise self._create_error(node, f"`{section}` must be a list of names, or a mapping")
        entries: dict[str, tuple[str, yaml.Node, yaml.Node | None]] = {}
        for item in _get_items(node):
            for key, value in item.value if isinstance(item, yaml.MappingNode) else [(item, None)]:
                name = self._parse_string(key, f"a name in {section}")
                if name in entries:
                    raise self._create_error(key, f"'{name}' is repeated in {section}. Remove one")
                entries[name] = name, key, None if value is None or _is_null(value) else value
        return list(entries.values())

    def _parse_fields(
        self, node: yaml.Node | None, owner: str, keys: Collection[str]
    ) -> dict[str, yaml.Node]:
        """Return the non-null values of a mapping whose keys are among `keys`."""
        if node is not None and not isinstance(node, yaml.MappingNode):
            raise self._create_error(node, f"{owner} must be a mapping of {', '.join(keys)}")
        fields = {}
        for name, key, value in self._parse_entries(node, owner):
            if name not in keys:
                raise self._create_error(
                    key,
                    f"unknown key '{name}' in {owner}.{_suggest_name(name, keys)} "
                    f"The keys are {', '.join(keys)}",
                )
            if value is not None:
                fields[name] = value
        return fields

    def _parse_string(self, node: yaml.Node, role: str, *, allow_empty: bool = False) -> str:
        if not isinstance(node, yaml.ScalarNode):
            raise self._create_error(node, f"{role} must be a string. Put it in quotes")
        # PyYAML does not join the surrogate pairs of JSON's escapes.
        value = node.value.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        if has_lone_surrogate(value):
            raise self._create_error(node, "a \\u escape is a lone surrogate. Remove it")
        if not value.strip() and not allow_empty:
            raise self._create_error(node, f"{role} is empty")
        return value.strip()

    def _create_error(self, node: yaml.Node, cause: str) -> JereError:
        return JereError(f"{Location(self._path, node.start_mark.line + 1)}: {cause}.")


def _is_null(node: yaml.Node) -> bool:
    return node.tag == _NULL_TAG


def _get_items(node: yaml.Node | None) -> list[yaml.Node]:
    """Return the items of a list. Any other node is a list of one item."""
    if node is None:
        return []
    return node.value if isinstance(node, yaml.SequenceNode) else [node]


def _suggest_name(name: str, valid_names: Collection[str]) -> str:
    matches = get_close_matches(name.lower(), valid_names, n=1)
    return f" Did you mean '{matches[0]}'?" if matches else ""
