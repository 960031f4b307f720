import sys

import pandas
import pytest

from spacy_jere import JereError, KnowledgeGraph
from spacy_jere.api.graphs import build_graph
from spacy_jere.graph.exports import parquet

from ..support import run_command, write_records
from .test_knowledge_graph import RECORDS


@pytest.fixture
def triples(tmp_path):
    return write_records(tmp_path / "triples.jsonl", RECORDS)


def test_parquet_has_every_row_with_string_document_ids(triples, monkeypatch):
    monkeypatch.setattr(parquet, "_ROW_GROUP_SIZE", 2)
    assert run_command("graph", triples, output := triples.with_suffix(".parquet")).exit_code == 0
    expected = list(KnowledgeGraph.from_file(triples).rows())
    expected[0]["evidence"][1]["document"] = "2"
    assert parquet.import_parquet().read_table(output).to_pylist() == expected


def test_an_empty_graph_has_the_columns(triples):
    output = build_graph(triples, triples.with_suffix(".parquet"), min_count=9).output
    frame = pandas.read_parquet(output)
    assert frame.empty and list(frame) == list(next(KnowledgeGraph.from_file(triples).rows()))


def test_parquet_replaces_only_an_earlier_export(triples):
    output = triples.with_suffix(".parquet")
    build_graph(triples, output)
    build_graph(triples, output, min_count=2)
    assert len(frame := pandas.read_parquet(output)) == 1
    for content in (frame.to_parquet(), b"other", b"", b"PAR1" + bytes(20) + b"\x10\0\0\0PAR1"):
        output.write_bytes(content)
        with pytest.raises(JereError, match="--force"):
            build_graph(triples, output)
        assert output.read_bytes() == content


def test_a_missing_extra_is_reported_before_the_input_is_read(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(JereError, match="`parquet` extra"):
        build_graph(tmp_path / "missing.jsonl", tmp_path / "out.parquet")
