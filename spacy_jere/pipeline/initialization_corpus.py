"""Selection of the examples that `TripleExtractor.initialize` fits to."""

from collections.abc import Callable, Iterable
from itertools import islice

from spacy.language import Language
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.util import logger, resolve_dot_names

from ..batching import iter_chunks

# `spacy.training.initialize.init_nlp` passes an `islice` of this length if `max_epochs` is -1.
_SPACY_SAMPLE_SIZE = 100
# A streamed corpus can be infinite, and the examples read from it are kept in memory.
MAX_STREAM_EXAMPLES = 50_000
MAX_STREAM_TOKENS = 1_000_000


def read_initialization_examples(
    get_examples: Callable[[], Iterable[Example]], nlp: Language | None
) -> list[Example]:
    """Return the result of `get_examples`, unless that is spaCy's sample of a streamed corpus.

    The sample is replaced by the start of `training.train_corpus`, up to `MAX_STREAM_EXAMPLES`
    examples or `MAX_STREAM_TOKENS` tokens. Examples that a caller passes are never replaced.
    """
    validate_get_examples(get_examples, "TripleExtractor.initialize")
    iterable = get_examples()
    examples = list(iterable)
    if nlp is None or not isinstance(iterable, islice) or len(examples) != _SPACY_SAMPLE_SIZE:
        return examples
    config = nlp.config.interpolate()
    if config["training"]["max_epochs"] != -1:
        return examples
    (corpus,) = resolve_dot_names(config, [config["training"]["train_corpus"]])
    chunks = iter_chunks(
        corpus(nlp), max_items=MAX_STREAM_EXAMPLES, max_size=MAX_STREAM_TOKENS, size=len
    )
    examples = max(examples, next(chunks, []), key=len)
    validate_examples(examples, "TripleExtractor.initialize")
    if len(examples) >= MAX_STREAM_EXAMPLES or sum(map(len, examples)) >= MAX_STREAM_TOKENS:
        logger.warning(
            "training.max_epochs is -1, so the extractor's labels and settings are fitted to the "
            "first %d training examples. List relations and entity types that first occur later "
            "in the component's `labels` under [initialize.components].",
            len(examples),
        )
    return examples
