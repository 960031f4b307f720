from pathlib import Path

from setuptools import find_packages, setup

# One entry for each optional feature. `all` installs them together.
FEATURES: dict[str, list[str]] = {
    "documents": ["pypdfium2>=5.16", "python-docx>=1.2"],
    "llm": ["openai>=3.79"],
    "onnx": ["onnx>=1.24", "onnxruntime>=1.32"],
    "parquet": ["pyarrow"],
    "ray": ["ray[data]>=2.61"],
}
ALL = sorted({package for packages in FEATURES.values() for package in packages})
TOOLS = [
    "gguf",
    "griffe2md",
    "hypothesis",
    "import-linter",
    "mypy",
    "pandas",
    "playwright",
    "psutil",
    "pytest",
    "pytest-timeout",
    "ruff",
    "starlette",  # with uvicorn, for the example in docs/serving.md
    "uvicorn",
]

setup(
    name="spacy-jere",
    version="0.1.0",
    description="Joint entity and relation extraction for spaCy",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.14",
    packages=find_packages(include=["spacy_jere", "spacy_jere.*"]),
    package_data={"spacy_jere": ["py.typed", "graph/viewer/static/**/*"]},
    install_requires=[
        "spacy>=3.8.21,<4",
        "spacy-transformers>=2.0.3,<3",
        "thinc>=10,<11",
        "torch>=2.16",
        "srsly>=2.5,<3",
        "build",  # `spacy package` makes no wheel without it
        "defusedxml",  # openpyxl uses it if it is installed
        "filelock>=4.7",
        "jinja2",
        "joblib",  # for its CPU count, which respects cgroups
        "lxml",  # NetworkX then streams GraphML, and keeps a carriage return in it
        "matplotlib",
        "networkx",
        "numpy",
        "openpyxl>=3.1.5,<4",
        "pydantic>=2.14",
        "pyoxigraph>=0.5.14",
        "pyyaml",
        "rdflib>=7.6",
        "regex",
        "safetensors>=0.8",
        "tokenizers",
        "tqdm",
        "transformers>=5.27",
        "typer",
        "wasabi",
    ],
    extras_require={
        **FEATURES,
        "all": ALL,
        # Not in `all`: CuPy is large, and of no use without an NVIDIA card.
        "gpu": ["cupy-cuda13x"],
        "dev": [*ALL, *TOOLS],
    },
    entry_points={
        "console_scripts": ["spacy-jere = spacy_jere.cli:app"],
        "spacy_factories": [
            "triple_extractor = spacy_jere.pipeline.factory:make_triple_extractor",
        ],
        "spacy_architectures": [
            "spacy_jere.ERGM.v1 = spacy_jere.ml.architectures:build_ergm",
            "spacy_jere.VRT.v1 = spacy_jere.ml.architectures:build_vrt",
            "spacy_jere.VRT.v2 = spacy_jere.ml.architectures:build_verified_vrt",
            "spacy_jere.Int8Encoder.v1 = spacy_jere.ml.architectures:build_int8_encoder",
        ],
        "spacy_misc": [
            "spacy_jere.StartEndTaggers.v1 = spacy_jere.ml.architectures:make_start_end_taggers",
            "spacy_jere.Biaffine.v1 = spacy_jere.ml.architectures:make_biaffine",
            "spacy_jere.BinaryCrossEntropy.v1"
            " = spacy_jere.ml.architectures:make_binary_cross_entropy",
            "spacy_jere.SpanMatrix.v1 = spacy_jere.ml.architectures:make_span_matrix",
            "spacy_jere.PairMLP.v1 = spacy_jere.ml.architectures:make_pair_mlp",
            "spacy_jere.SummedCrossEntropy.v1"
            " = spacy_jere.ml.architectures:make_summed_cross_entropy",
            "spacy_jere.RankingLoss.v1 = spacy_jere.ml.architectures:make_ranking_loss",
        ],
        "spacy_augmenters": [
            "spacy_jere.rename.v1"
            " = spacy_jere.pipeline.augmentation.entity_replacement:make_entity_replacement",
            "spacy_jere.fact_free.v1 = spacy_jere.pipeline.augmentation.fact_free:make_fact_free",
        ],
        "spacy_tokenizers": [
            "spacy_jere.SpaceTokenizer.v1 = spacy_jere.pipeline.tokenizer:make_space_tokenizer",
        ],
        "spacy_scorers": [
            "spacy_jere.triple_scorer.v1 = spacy_jere.pipeline.scorer:make_triple_scorer",
        ],
        "spacy_batchers": [
            "spacy_jere.batch_by_length.v1 = spacy_jere.training.batcher:make_batcher",
            "spacy_jere.batch_with_replay.v1 = "
            "spacy_jere.training.replay.sampling:make_replay_batcher",
        ],
        "spacy_callbacks": [
            "spacy_jere.warmup_and_decay.v1 = spacy_jere.training.schedule:make_schedule",
            "spacy_jere.fit_threshold.v1 = spacy_jere.training.threshold:make_threshold_fitter",
        ],
    },
)
