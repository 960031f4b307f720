import pytest

from spacy_jere.training.defaults import choose_budget, choose_encoder


@pytest.mark.parametrize(
    ("token_counts", "on_gpu", "epochs", "batch_size"),
    [
        ([20] * 100, False, 60, 8),
        ([25] * 5000, False, 15, 8),
        ([38] * 56_000, False, 2, 8),
        ([38] * 56_000, True, 14, 32),
        ([25] * 2500, True, 15, 16),
        ([25] * 900, True, 15, 8),
        ([200] * 100, False, 20, 2),
    ],
)
def test_budget_depends_on_corpus_size_and_device(token_counts, on_gpu, epochs, batch_size):
    budget = choose_budget(token_counts, on_gpu=on_gpu)
    assert budget[:2] == (epochs, batch_size)
    assert budget.learn_rate == pytest.approx({16: 0.0014142136, 32: 0.002}.get(batch_size, 0.001))


def test_other_languages_get_a_multilingual_encoder():
    assert "multilingual" in choose_encoder("zh", on_gpu=False)
    assert "xlm" in choose_encoder("de", on_gpu=True)
