import pytest

from spacy_jere import JereError
from spacy_jere.data.readers.docred_relations import RELATION_NAMES

from .support import get_cluster_texts, read_records

DOCUMENT = {
    "title": "Ann Lee",
    "sents": [["Ann", "Lee", "paints", "."], ["Lee", "left", "Rome", "."]],
    "vertexSet": [
        [
            {"name": "0.\nAnn Lee", "sent_id": 0, "pos": [0, 2], "type": "PER"},
            {"name": "Lee", "sent_id": 1, "pos": [0, 1], "type": "PER"},
        ],
        [{"name": "Rome", "sent_id": 1, "pos": [2, 3], "type": "LOC"}],
    ],
}


@pytest.mark.parametrize(
    "labels", [[{"h": 0, "t": 1, "r": "P1"}], {"head": [0], "tail": [1], "relation_id": ["P1"]}]
)
def test_relations_link_clusters(tmp_path, labels):
    (record,) = read_records(tmp_path, [DOCUMENT | {"labels": labels}])
    assert get_cluster_texts(record) == [["Ann Lee", "Lee"], ["Rome"]]
    assert not any(mention.error for cluster in record.clusters for mention in cluster)
    assert record.cluster_triples == [(0, "P1", 1)]


def test_wikidata_property_ids_become_names(tmp_path):
    labels = [{"h": 0, "t": 1, "r": relation} for relation in ("P19", "P551", "left")]
    (record,) = read_records(tmp_path, [DOCUMENT | {"labels": labels}])
    assert [triple[1] for triple in record.cluster_triples] == [
        "place_of_birth",
        "residence",
        "left",
    ]
    assert len(set(RELATION_NAMES.values())) == 96


def test_document_without_labels_is_unannotated(tmp_path):
    records = read_records(tmp_path, [DOCUMENT, DOCUMENT | {"labels": []}])
    assert [record.is_annotated for record in records] == [False, True]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"labels": [{"h": 0, "t": -1, "r": "P1"}]}, "entity -1, but there are only 2"),
        ({"vertexSet": [[{"sent_id": 2, "pos": [0, 1]}]]}, "undefined sentence 2"),
        ({"vertexSet": [[]]}, "a list of mentions for each entity"),
    ],
)
def test_invalid_index_is_an_error(tmp_path, overrides, message):
    with pytest.raises(JereError, match=message):
        read_records(tmp_path, [DOCUMENT | overrides])
