"""Creating the teacher that the options of `label` and `train` describe."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy.util import is_package

from ...data.relation_schema import RelationSchema, read_schema
from ...errors import JereError, check_fraction
from .base import Teacher
from .facts_teacher import FactsTeacher
from .llm_teacher import DEFAULT_CONCURRENCY, LlmTeacher
from .local_teacher import LocalTeacher
from .pipeline_teacher import PipelineTeacher

LOCAL, LLM, FACTS, PIPELINE = "local", "llm", "facts", "pipeline"


@dataclass(frozen=True, kw_only=True)
class TeacherOptions:
    """The options of a teacher, which `label_texts` documents. `None` selects the default."""

    teacher: str | Path | None = None
    schema: str | Path | None = None
    threshold: float | None = None
    ner_model: str | Path | None = None
    nli_model: str | Path | None = None
    base_url: str | None = None
    llm_model: str | None = None
    llm_settings: Mapping[str, Any] | None = None
    concurrency: int | None = None

    def list_paths(self) -> list[Path]:
        """Return the files and directories that the teacher reads."""
        teacher = None if self.teacher in (LOCAL, LLM) else self.teacher
        values = (teacher, self.schema, self.ner_model, self.nli_model)
        return [Path(value) for value in values if value and Path(value).exists()]

    def detect_kind(self) -> str:
        """Return `LOCAL`, `LLM`, `FACTS` or `PIPELINE`."""
        if self.teacher in (None, LOCAL, LLM):
            return str(self.teacher or LOCAL)
        if Path(str(self.teacher)).is_file():
            return FACTS
        if self.teacher and (Path(self.teacher).is_dir() or is_package(str(self.teacher))):
            return PIPELINE
        raise JereError(
            f"teacher must be {LOCAL}, {LLM}, a table of facts or a trained pipeline, but "
            f"'{self.teacher}' does not exist."
        )

    def check_applicable(self, kind: str | None) -> None:
        """Raise if an option is set that a teacher of `kind`, or no teacher, would ignore."""
        options = {
            "--threshold": (self.threshold, (LOCAL, FACTS, PIPELINE)),
            "--ner-model": (self.ner_model, (LOCAL, FACTS)),
            "--nli-model": (self.nli_model, (LOCAL, FACTS)),
            "--base-url": (self.base_url, (LLM,)),
            "--llm-model": (self.llm_model, (LLM,)),
            "--llm-set": (self.llm_settings or None, (LLM,)),
            "--concurrency": (self.concurrency, (LLM,)),
        }
        for flag, (value, kinds) in options.items():
            if value is not None and kind not in kinds:
                raise JereError(
                    f"{flag} applies only to the {' or '.join(kinds)} teacher. Omit it, or "
                    "select that teacher with --schema and --teacher."
                )


def create_teacher(options: TeacherOptions, lang: str) -> Teacher:
    """Return the teacher of `options` for texts in the language `lang`. It loads no model.

    Raises:
        JereError: If the schema is invalid, or an option is missing, invalid or inapplicable.
    """
    kind = options.detect_kind()
    options.check_applicable(kind)
    if options.threshold is not None:
        check_fraction("threshold", options.threshold)
    schema = None if options.schema is None else read_schema(options.schema)
    if kind == PIPELINE:
        return PipelineTeacher(str(options.teacher), schema, options.threshold)
    if schema is None:
        raise JereError(f"The {kind} teacher needs the relations. Pass their file as --schema.")
    if kind == LLM:
        return _create_llm_teacher(options, schema, lang)
    return _create_nli_teacher(options, schema, lang, has_facts=kind == FACTS)


def _create_nli_teacher(
    options: TeacherOptions, schema: RelationSchema, lang: str, *, has_facts: bool
) -> Teacher:
    settings: dict[str, Any] = {
        "ner_model": options.ner_model and str(options.ner_model),
        "nli_model": options.nli_model and str(options.nli_model),
        "threshold": options.threshold,
        "lang": lang,
    }
    if has_facts:
        return FactsTeacher(schema, str(options.teacher), **settings)
    return LocalTeacher(schema, **settings)


def _create_llm_teacher(options: TeacherOptions, schema: RelationSchema, lang: str) -> Teacher:
    if not (options.base_url and options.llm_model):
        raise JereError(
            "--teacher llm needs --base-url and --llm-model. There is no default endpoint, since "
            "the texts are sent to it."
        )
    return LlmTeacher(
        schema,
        base_url=options.base_url,
        model=options.llm_model,
        settings=options.llm_settings,
        concurrency=DEFAULT_CONCURRENCY if options.concurrency is None else options.concurrency,
        lang=lang,
    )
