"""The `extract` command."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from ..data.io.streams import STANDARD_STREAM
from ..data.readers.documents.source import FORMATS
from ..errors import JereError
from .options import Force, Gpu, Model

EXIT_REJECTS = 3  # 1 is an error, and 2 is invalid usage
InputFormat = Annotated[
    str | None, Option("--format", help=f"Overrides the detected format: {', '.join(FORMATS)}.")
]
TextField = Annotated[str | None, Option(help="The text's key or column.")]
IdField = Annotated[str | None, Option(help="The id's key or column.")]


def extract(
    model: Model,
    source: Annotated[
        Path, Argument(metavar="INPUT", help="A file, a directory, or - for standard input.")
    ],
    output: Annotated[
        Path, Argument(help="A .jsonl or .jsonl.gz file, or -. With --ray, a directory.")
    ],
    threshold: Annotated[float | None, Option(help="Overrides the model's threshold.")] = None,
    no_coreference: Annotated[
        bool, Option("--no-coreference", help="Leave pronouns and descriptions unresolved.")
    ] = False,
    format_name: InputFormat = None,
    text_field: TextField = None,
    id_field: IdField = None,
    gpu: Gpu = "auto",
    processes: Annotated[
        int | None, Option(help="By default 1, or with --ray one for each GPU or core.")
    ] = None,
    use_ray: Annotated[bool, Option("--ray", help="Run on Ray Data.")] = False,
    force: Force = False,
) -> None:
    """Write each document's triples. After an interruption, the same command resumes."""
    from ..api.extraction import extract_corpus
    from .console.extraction import ExtractionDisplay, print_extraction_summary

    try:
        with closing(ExtractionDisplay(print_all_rejects=output == STANDARD_STREAM)) as display:
            result = extract_corpus(
                model,
                source,
                output,
                threshold=threshold,
                coreference=not no_coreference,
                format=format_name,
                text_field=text_field,
                id_field=id_field,
                gpu=gpu,
                processes=processes,
                ray=use_ray,
                on_progress=display.show_progress,
                force=force,
            )
    except KeyboardInterrupt as error:
        raise JereError("Interrupted. Run the same command to resume.") from error
    print_extraction_summary(result, use_ray=use_ray)
    if result.reject_count:
        raise Exit(EXIT_REJECTS)
