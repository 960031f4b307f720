"""Joint entity and relation extraction for spaCy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .doc import Triple
from .errors import JereError

if TYPE_CHECKING:
    from .api.conversion import ConversionResult, convert_annotations
    from .api.corpus import CheckResult, SplitResult, check_annotations, split_annotations
    from .api.evaluation import EvaluationResult, evaluate_model
    from .api.extraction import ExtractionResult, extract_corpus
    from .api.graphs import GraphResult, RenderResult, build_graph, render_page
    from .api.labeling import LabelingResult, label_texts
    from .api.optimization import OptimizationResult, optimize_model
    from .api.training import ConfigResult, TrainingResult, init_config, train_model
    from .graph import KnowledgeGraph
    from .graph.viewer import render

# In the order of the API reference
__all__ = [
    "Triple",
    "JereError",
    "convert_annotations",
    "ConversionResult",
    "check_annotations",
    "CheckResult",
    "split_annotations",
    "SplitResult",
    "label_texts",
    "LabelingResult",
    "init_config",
    "ConfigResult",
    "train_model",
    "TrainingResult",
    "evaluate_model",
    "EvaluationResult",
    "optimize_model",
    "OptimizationResult",
    "extract_corpus",
    "ExtractionResult",
    "build_graph",
    "GraphResult",
    "render_page",
    "RenderResult",
    "KnowledgeGraph",
    "render",
]

# Imported on first use, since spaCy imports this package in every `spacy.blank`.
_LAZY_EXPORTS = {
    "api.conversion": ("convert_annotations", "ConversionResult"),
    "api.corpus": ("check_annotations", "CheckResult", "split_annotations", "SplitResult"),
    "api.labeling": ("label_texts", "LabelingResult"),
    "api.training": ("init_config", "ConfigResult", "train_model", "TrainingResult"),
    "api.evaluation": ("evaluate_model", "EvaluationResult"),
    "api.optimization": ("optimize_model", "OptimizationResult"),
    "api.extraction": ("extract_corpus", "ExtractionResult"),
    "api.graphs": ("build_graph", "GraphResult", "render_page", "RenderResult"),
    "graph": ("KnowledgeGraph",),
    "graph.viewer": ("render",),
}

if not TYPE_CHECKING:  # a type checker would otherwise accept any misspelled name

    def __getattr__(name: str) -> Any:
        for module, names in _LAZY_EXPORTS.items():
            if name in names:
                return getattr(import_module(f".{module}", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
