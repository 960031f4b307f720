import re

import pytest

from spacy_jere import JereError, build_graph
from spacy_jere.graph.resolution.aliases import load_aliases

from ...support import run_command, write_records
from .support import create_graph, parse_record


def test_table_overrides_the_rules(tmp_path):
    graph = create_graph(
        tmp_path,
        ("Ana Ruiz sings. [Ruiz] is from [Oslo].", "born_in"),
        ("[RUIZ] is in [Christiania].", "lives_in"),
        ("[Oslo] was [Christiania].", "named"),
        aliases={"Ruiz": "Luis Ruiz", "Christiania": "Oslo"},
    )
    assert [(node.name, node.aliases) for node in graph.nodes.values()] == [
        ("Luis Ruiz", ["Ruiz"]),
        ("Oslo", ["Christiania"]),
    ]
    assert (len(graph.edges), graph.alias_loop_count) == (2, 1)


def test_alias_joins_the_linked_node_of_its_name(tmp_path):
    documents = ("[Big Blue] saw [Oslo|LOC].", "saw"), ("[IBM||Q1] saw [Oslo].", "saw")
    graph = create_graph(tmp_path, *documents, aliases={"Big Blue": "IBM"})
    assert [(node.id, node.name) for node in graph.nodes.values()][0] == ("kb:Q1", "IBM")
    assert len(graph.edges) == 1


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "alias,name\nA,B\n\nb,C\n"),
        ("a.tsv", "\ufeffName\tAlias\tnote\r\nC\tB\r\nB\tA\tx\r\n"),
        ("a.jsonl", '{"alias": "A", "name": "B"}\n{"alias": "B", "name": "C"}\n'),
    ],
)
def test_chain_ends_at_the_last_name(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8")
    assert load_aliases(tmp_path / name) == {"a": "C", "b": "C", "c": "C"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"alias,name\nA,B\na,C\n", "line 3: alias 'a' has the name 'C', but"),
        (b"alias,name\nA,B\nB,A\n", "line 2: 'A' is an alias of its own alias"),
        (b"alias,name\nA,B\nC,\n", "line 3: name must be a nonempty string"),
        (b"alias,name\nA,B, Inc.\n", "line 2: the row has more cells"),
        (b"alias,name\nA,\xe9\n", "line 2: not UTF-8"),
        (b"A,B\nC,D\n", "has the columns alias and name"),
    ],
)
def test_invalid_table_reports_its_line_and_writes_nothing(tmp_path, content, message):
    source = write_records(tmp_path / "in.jsonl", [parse_record("[A] [B]", "r")])
    (table := tmp_path / "aliases.csv").write_bytes(content)
    for command, output in [("graph", tmp_path / "out.csv"), ("render", tmp_path / "out.html")]:
        result = run_command(command, source, output, "--aliases", table)
        assert result.exit_code == 1 and message in result.stderr
        assert not output.exists()


def test_missing_table_is_an_error(tmp_path):
    with pytest.raises(JereError, match="aliases must be a file"):
        load_aliases(tmp_path / "missing.csv")


def test_output_never_replaces_the_table(tmp_path):
    source = write_records(tmp_path / "in.jsonl", [parse_record("[A] [B]", "r")])
    (table := tmp_path / "aliases.csv").write_text("alias,name\nA,C\n")
    with pytest.raises(JereError, match=re.escape(str(table))):
        build_graph(source, table, aliases=table, force=True)
    assert table.read_text() == "alias,name\nA,C\n"
