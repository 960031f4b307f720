"""The `optimize` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .options import Columns, Force, Format, Gpu, Model, parse_columns


def optimize(
    model: Model,
    output: Annotated[Path, Argument(help="A new directory for the optimized pipeline.")],
    unlabeled: Annotated[
        Path | None, Option(help="Raw texts, on which to distill the encoder into fewer layers.")
    ] = None,
    layers: Annotated[
        int | None, Option(help="The layers of the distilled encoder. By default, half of them.")
    ] = None,
    steps: Annotated[int | None, Option(help="The distillation steps. By default, 2,000.")] = None,
    gpu: Gpu = "auto",
    dev: Annotated[
        Path | None, Option(help="Annotated data, to report F1 and speed before and after.")
    ] = None,
    format_name: Format = None,
    columns: Columns = None,
    force: Force = False,
) -> None:
    """Write a pipeline whose encoder runs as int8 in ONNX Runtime, for CPUs."""
    from ..api.optimization import optimize_model
    from .console.conversion import print_skipped
    from .console.tables import format_percent, print_table
    from .console.training import print_loading

    result = optimize_model(
        model,
        output,
        unlabeled=unlabeled,
        layers=layers,
        steps=steps,
        gpu=gpu,
        dev=dev,
        format=format_name,
        columns=parse_columns(columns),
        force=force,
    )
    if result.distilled_text_count:
        print(f"Distilled the encoder on {result.distilled_text_count:,} texts.")
    if result.dev_report is not None:
        print_skipped(result.dev_report, f"Skipped in {dev}")
    rows = [
        (
            name,
            *map(format_percent, (measurement.precision, measurement.recall, measurement.f1)),
            f"{measurement.texts_per_second:,.1f}",
        )
        for name, measurement in (("Before", result.before), ("After", result.after))
        if measurement
    ]
    print_table(("", "Precision", "Recall", "F1", "Texts per second"), rows, aligns="lrrrr")
    print_loading(output)
