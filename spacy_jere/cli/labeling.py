"""The `label` command, and the teacher's options, which `train` has too."""

import json
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from ..data.io.streams import STANDARD_STREAM
from ..errors import JereError
from .extraction import EXIT_REJECTS, IdField, InputFormat, TextField
from .options import Force, Gpu, Lang

TeacherOption = partial(Option, rich_help_panel="Teacher")
Schema = Annotated[Path | None, TeacherOption(help="A YAML or JSON file of the relations.")]
TeacherName = Annotated[
    str | None, TeacherOption(help="local, llm, a table of facts, or a trained pipeline.")
]
TeacherThreshold = Annotated[
    float | None, TeacherOption(help="The minimum score of a teacher's triple.")
]
NerModel = Annotated[
    str | None,
    TeacherOption(help="The local or facts teacher's entity recognizer, or a spaCy pipeline."),
]
NliModel = Annotated[str | None, TeacherOption(help="The local or facts teacher's NLI model.")]
BaseUrl = Annotated[
    str | None,
    TeacherOption(help="The LLM endpoint that receives the texts. Key: $SPACY_JERE_API_KEY."),
]
LlmModel = Annotated[str | None, TeacherOption(help="The model's name at --base-url.")]
LlmSettings = Annotated[
    list[str] | None,
    TeacherOption("--llm-set", help="A field of each request, such as temperature=0."),
]
Concurrency = Annotated[int | None, TeacherOption(help="Open LLM requests. By default 8.")]


def label(
    source: Annotated[
        Path, Argument(metavar="TEXTS", help="A file, a directory, or - for standard input.")
    ],
    output: Annotated[Path, Argument(help="A .jsonl or .jsonl.gz file, or -.")],
    schema: Schema = None,
    teacher: TeacherName = None,
    limit: Annotated[int | None, TeacherOption(help="Stop after this many passages.")] = None,
    threshold: TeacherThreshold = None,
    ner_model: NerModel = None,
    nli_model: NliModel = None,
    base_url: BaseUrl = None,
    llm_model: LlmModel = None,
    llm_settings: LlmSettings = None,
    concurrency: Concurrency = None,
    lang: Lang = "en",
    format_name: InputFormat = None,
    text_field: TextField = None,
    id_field: IdField = None,
    gpu: Gpu = "auto",
    force: Force = False,
) -> None:
    """Label raw texts with a teacher. After an interruption, the same command resumes."""
    from ..api.labeling import label_texts
    from .console.extraction import ExtractionDisplay
    from .console.labeling import print_labeling_summary

    display = ExtractionDisplay(print_all_rejects=output == STANDARD_STREAM, unit="texts")
    try:
        with closing(display):
            result = label_texts(
                source,
                output,
                schema=schema,
                teacher=teacher,
                limit=limit,
                threshold=threshold,
                ner_model=ner_model,
                nli_model=nli_model,
                base_url=base_url,
                llm_model=llm_model,
                llm_settings=parse_llm_settings(llm_settings),
                concurrency=concurrency,
                lang=lang,
                format=format_name,
                text_field=text_field,
                id_field=id_field,
                gpu=gpu,
                on_progress=display.show_progress,
                force=force,
            )
    except KeyboardInterrupt as error:
        raise JereError("Interrupted. Run the same command to resume.") from error
    print_labeling_summary(result)
    if result.reject_count:
        raise Exit(EXIT_REJECTS)


def parse_llm_settings(assignments: list[str] | None) -> dict[str, Any]:
    """Parse each `--llm-set NAME=VALUE`. A value that is not JSON is a string."""
    settings: dict[str, Any] = {}
    for assignment in assignments or ():
        name, separator, value = map(str.strip, assignment.partition("="))
        if not (name and separator):
            raise JereError(
                f"--llm-set has '{assignment}'. Pass NAME=VALUE, such as temperature=0."
            )
        try:
            settings[name] = json.loads(value)
        except ValueError:
            settings[name] = value
    return settings
