"""The `convert` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..data.writers.registry import TOOLS
from .console.conversion import print_conversion, print_skipped
from .options import Columns, Data, Force, Format, parse_columns


def convert(
    source: Data,
    output: Annotated[Path, Argument(help="The .spacy file to write, or the file for --to.")],
    to: Annotated[str | None, Option(help=f"Write tasks to correct: {' or '.join(TOOLS)}.")] = None,
    model: Annotated[
        str | None, Option(help="With --to: write this pipeline's predictions for the texts.")
    ] = None,
    schema: Annotated[
        Path | None, Option(help="With --to: a relation schema, whose labels the tool offers.")
    ] = None,
    select: Annotated[
        int | None, Option(help="With --to: write only this many uncertain and varied texts.")
    ] = None,
    exclude: Annotated[
        list[Path] | None,
        Option(help="With --select: annotations whose texts are skipped. Can be repeated."),
    ] = None,
    lang: Annotated[
        str | None, Option(help="The language of spaCy's tokenizer, by default en.")
    ] = None,
    format_name: Format = None,
    columns: Columns = None,
    force: Force = False,
) -> None:
    """Convert annotations to a DocBin, or to tasks for Label Studio or Prodigy."""
    from ..api.conversion import convert_annotations

    result = convert_annotations(
        source,
        output,
        to=to,
        model=model,
        schema=schema,
        select=select,
        exclude=exclude or (),
        lang=lang,
        format=format_name,
        columns=parse_columns(columns),
        force=force,
    )
    if model or select:
        print_skipped(result.report, f"Skipped in {source}")
    else:
        print_conversion(source, result.report)
    if export := result.export:
        selection = f", selected from {export.eligible_count:,} texts" if select else ""
        print(f"{output}: {export.task_count:,} tasks, {export.triple_count:,} triples{selection}")
        print(result.instructions)
