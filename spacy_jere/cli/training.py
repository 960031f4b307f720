"""The `train` and `init` commands."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..training.defaults import HEADS
from . import labeling
from .extraction import IdField, TextField
from .options import Columns, Dev, Force, Format, Gpu, Seed, parse_columns

EncoderName = Annotated[
    str | None,
    Option(help="A Hugging Face name or directory. By default, the best that fits --time-budget."),
]
Epochs = Annotated[
    int | None, Option(help="The default depends on the corpus size and the device.")
]
TimeBudget = Annotated[
    float | None,
    Option(help="The minutes on a CPU that the default encoder and epochs fit. By default 60."),
]
HeadName = Annotated[str | None, Option(help=f"{' (the default) or '.join(HEADS)}.")]
OptionalLang = Annotated[str | None, Option(help="The language code, such as zh. By default en.")]
StartFrom = Annotated[
    str | None,
    Option("--from", help="A pipeline whose extractor to fine-tune, or to add an extractor to."),
]


def train(
    data: Annotated[
        Path,
        Argument(help="Annotations: a file, a DocBin or a directory. With --schema, raw texts."),
    ],
    output: Annotated[Path, Argument(help="The directory for the model, its config and its data.")],
    dev: Dev = None,
    negatives: Annotated[
        Path | None, Option(help="A .txt file of sentences without triples, one per line.")
    ] = None,
    start_from: StartFrom = None,
    retarget: Annotated[
        bool,
        Option("--retarget", help="With --from, forget the relations that the data lacks."),
    ] = False,
    encoder: EncoderName = None,
    epochs: Epochs = None,
    time_budget: TimeBudget = None,
    head: HeadName = None,
    lang: OptionalLang = None,
    seed: Seed = 0,
    gpu: Gpu = "auto",
    format_name: Format = None,
    columns: Columns = None,
    schema: labeling.Schema = None,
    unlabeled: Annotated[
        Path | None, labeling.TeacherOption(help="Raw texts to label and add to the annotations.")
    ] = None,
    teacher: labeling.TeacherName = None,
    teacher_encoder: Annotated[
        str | None,
        labeling.TeacherOption(help="The encoder of the teacher that --unlabeled trains."),
    ] = None,
    limit: Annotated[
        int | None,
        labeling.TeacherOption(
            help="Passages to sample: by default 2,000, or 20,000 for a pipeline."
        ),
    ] = None,
    threshold: labeling.TeacherThreshold = None,
    ner_model: labeling.NerModel = None,
    nli_model: labeling.NliModel = None,
    base_url: labeling.BaseUrl = None,
    llm_model: labeling.LlmModel = None,
    llm_settings: labeling.LlmSettings = None,
    concurrency: labeling.Concurrency = None,
    text_field: TextField = None,
    id_field: IdField = None,
) -> None:
    """Train an extractor on annotations or raw texts. The same command resumes a run."""
    from ..api.training import train_model
    from .console.training import open_training_console, print_training_result

    with open_training_console() as print_event:
        result = train_model(
            data,
            output,
            dev=dev,
            negatives=negatives,
            start_from=start_from,
            retarget=retarget,
            encoder=encoder,
            epochs=epochs,
            time_budget=time_budget,
            head=head,
            lang=lang,
            seed=seed,
            gpu=gpu,
            format=format_name,
            columns=parse_columns(columns),
            schema=schema,
            unlabeled=unlabeled,
            teacher=teacher,
            teacher_encoder=teacher_encoder,
            limit=limit,
            threshold=threshold,
            ner_model=ner_model,
            nli_model=nli_model,
            base_url=base_url,
            llm_model=llm_model,
            llm_settings=labeling.parse_llm_settings(llm_settings),
            concurrency=concurrency,
            text_field=text_field,
            id_field=id_field,
            on_event=print_event,
        )
    print_training_result(result)


def init(
    output: Annotated[Path, Argument(help="The .cfg file to write.")],
    data: Annotated[Path | None, Option(help="The training data, to fit the epochs to.")] = None,
    start_from: StartFrom = None,
    encoder: EncoderName = None,
    epochs: Epochs = None,
    time_budget: TimeBudget = None,
    head: HeadName = None,
    lang: OptionalLang = None,
    seed: Seed = 0,
    gpu: Gpu = "auto",
    format_name: Format = None,
    columns: Columns = None,
    force: Force = False,
) -> None:
    """Write the config that `train` would use, for `spacy train`."""
    from ..api.training import init_config
    from .console.training import print_config_result

    result = init_config(
        output,
        data=data,
        start_from=start_from,
        encoder=encoder,
        epochs=epochs,
        time_budget=time_budget,
        head=head,
        lang=lang,
        seed=seed,
        gpu=gpu,
        format=format_name,
        columns=parse_columns(columns),
        force=force,
    )
    print_config_result(result)
