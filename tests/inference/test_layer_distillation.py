import pytest
import spacy

from spacy_jere import JereError
from spacy_jere.api.optimization import optimize_model
from spacy_jere.extras import import_extra

from ..support import CORPUS, get_text_triples, make_pipeline, run_command, train_tiny_pipeline


@pytest.fixture(scope="module")
def directory(bert, tmp_path_factory):
    directory = tmp_path_factory.mktemp("distillation")
    train_tiny_pipeline(make_pipeline(bert, head="ergm")).to_disk(directory / "model")
    (directory / "texts.txt").write_text("\n\n".join(CORPUS))
    return directory


def test_the_student_has_half_the_layers_and_the_teachers_triples(directory):
    output, texts = directory / "student", directory / "texts.txt"
    result = run_command(
        "optimize", directory / "model", output, "--unlabeled", texts, "--steps", 300
    )
    assert f"on {len(CORPUS)} texts" in result.stdout
    nlp = spacy.load(output)
    graph = nlp.get_pipe("triple_extractor").model.encoder.shim._saved["graph"]
    nodes = import_extra("onnx", "onnx").load_from_string(graph).graph.node
    assert sum(node.op_type == "MultiHeadAttention" for node in nodes) == 1
    assert [get_text_triples(doc) for doc in nlp.pipe(CORPUS)] == list(map(set, CORPUS.values()))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layers": 2}, r"layers must be in \[1, 1\]"),
        ({"steps": 0}, "steps"),
        ({"layers": 1, "unlabeled": None}, "Pass --unlabeled"),
    ],
)
def test_invalid_options_write_nothing(directory, options, message):
    options = {"unlabeled": directory / "texts.txt", **options}
    with pytest.raises(JereError, match=message):
        optimize_model(directory / "model", directory / "invalid", **options)
    assert not (directory / "invalid").exists()
