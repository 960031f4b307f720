"""Console output of `extract`. It goes to standard error, since records may use standard output."""

import sys

from tqdm import tqdm

from ...api.extraction import ExtractionProgress, ExtractionResult

_MAX_PRINTED_REJECTS = 20
_TERMINAL_INTERVAL, _LOG_INTERVAL = 0.1, 30  # seconds between updates of the progress bar


class ExtractionDisplay:
    """A progress bar, with a line for each of the first rejected records or for all."""

    def __init__(self, *, print_all_rejects: bool, unit: str = "documents") -> None:
        self._print_all_rejects, self._unit = print_all_rejects, unit
        self._reject_count = 0
        self._bar: tqdm | None = None

    def show_progress(self, progress: ExtractionProgress) -> None:
        position = progress.byte_offset if progress.input_size else progress.document_count
        if self._bar is None:
            for kind, count in progress.skipped_files.items():
                _print_status(f"Skipped in the input directory: {count:,} {kind}")
            if progress.document_count:
                _print_status(f"Resuming after {progress.document_count:,} {self._unit}")
            self._bar = _create_bar(progress.input_size, position, self._unit)
        for reject in progress.rejects:
            self._reject_count += 1
            if self._print_all_rejects or self._reject_count <= _MAX_PRINTED_REJECTS:
                _print_status(f"{reject.location}: {reject.cause}.")
        self._bar.set_postfix({self._unit: f"{progress.document_count:,}"}, refresh=False)
        self._bar.update(max(position - self._bar.n, 0))

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def print_extraction_summary(result: ExtractionResult, *, use_ray: bool) -> None:
    counts = {
        "documents": result.document_count,
        "triples": result.triple_count,
        "rejects": result.reject_count,
        **result.extractor_counts,
    }
    _print_status("; ".join(f"{name}: {count:,}" for name, count in counts.items()))
    if not result.reject_files:
        return
    if use_ray:
        _print_status(f"The rejected records are in {result.output / '*.rejects'}")
        _print_status("Extract the corrected records from a new file, to a new output.")
    else:
        _print_status(f"The rejected records are in {result.reject_files[0]}")
        _print_status("Append the corrected records to the input, and run the same command again.")


def _create_bar(input_size: int | None, position: int, unit: str) -> tqdm:
    # Long runs are usually logged, so redirected output gets periodic lines instead of no bar.
    is_terminal = sys.stderr.isatty()
    interval = _TERMINAL_INTERVAL if is_terminal else _LOG_INTERVAL
    return tqdm(
        total=input_size,
        initial=position,
        unit="B" if input_size else f" {unit}",
        unit_scale=True,
        smoothing=0,
        mininterval=interval,
        maxinterval=interval,
        delay=interval,
        leave=False,
        bar_format=None if is_terminal else "{l_bar}{r_bar}\n",
    )


def _print_status(message: str) -> None:
    write_line = tqdm.write if sys.stderr.isatty() else print  # `tqdm.write` redraws the bar
    write_line(message, file=sys.stderr)
