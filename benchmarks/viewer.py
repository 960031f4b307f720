"""Time a large page in Chromium, which must be on PATH: opening it, and each interaction.

python benchmarks/viewer.py [--triples 100000]

Each time runs from the input to the frame after the graph is drawn. CPU time is that of all the
browser's processes, and of the page's main thread alone.
"""

import argparse
import random
import shutil
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from operator import sub
from pathlib import Path
from time import perf_counter, process_time, sleep
from typing import Any

import psutil
import srsly
from playwright.sync_api import CDPSession, Page, sync_playwright

from spacy_jere import render_page
from spacy_jere.cli.console.tables import print_table

_SENTENCES_PER_DOCUMENT, _WORDS_PER_CLAUSE = 5, 10
_WAIT_FOR_FRAME = """async () => {
    do await new Promise(requestAnimationFrame);
    while (document.getElementById("graph").ariaBusy !== "false");
    await new Promise(requestAnimationFrame);
}"""


def generate_records(triple_count: int) -> Iterator[dict[str, Any]]:
    """Yield documents with two triples a sentence. Names are log-uniform, so some are hubs."""
    rng = random.Random(0)
    words = ["".join(rng.choices("aeioubdklmnprst", k=rng.randint(2, 8))) for _ in range(5000)]
    for index in range(triple_count // (2 * _SENTENCES_PER_DOCUMENT)):
        text, triples = "", []
        for _ in range(_SENTENCES_PER_DOCUMENT):
            arguments = []
            for separator in (", ", ", ", ". "):
                number = int(10 ** rng.uniform(0, 6))
                name, label = f"{words[number % 5000].title()} {number}", f"TYPE{number % 5}"
                arguments.append({"start": len(text), "end": len(text + name), "label": label})
                text += " ".join([name, *rng.choices(words, k=_WORDS_PER_CLAUSE)]) + separator
            triples += [
                {
                    "subject": arguments[0],
                    "relation": f"relation_{rng.randrange(24)}",
                    "object": argument,
                    "score": rng.uniform(0.5, 1),
                }
                for argument in arguments[1:]
            ]
        yield {"id": f"document-{index}", "text": text, "triples": triples}


def list_steps(page: Page, path: Path) -> dict[str, Callable[[], object]]:
    return {
        "Open the page": lambda: page.goto(path.as_uri()),
        "First search key": lambda: page.press("#search", "a"),
        "Next search key": lambda: page.press("#search", "Backspace"),
        "Select the largest hub": lambda: page.press("#search", "Enter"),
        "Open one of its relations": lambda: page.locator("summary").first.click(),
        "Draw more": lambda: page.click("#expand"),
        "Close the selection": lambda: page.keyboard.press("Escape"),
        "Sort by name": lambda: page.click("th[data-column=subject] button"),
        "Move the score slider": lambda: page.fill("#min-score", "0.6"),
        "Next page of facts": lambda: page.click("#facts-pager button:last-child"),
    }


def get_browser_cpu_time() -> float:
    total = 0.0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:2]) * ("chrom" in process.name())
    return total


def read_clocks(session: CDPSession) -> tuple[float, float, float]:
    metrics = {m["name"]: m["value"] for m in session.send("Performance.getMetrics")["metrics"]}
    return perf_counter(), get_browser_cpu_time(), metrics["TaskDuration"]


def time_steps(path: Path, round_count: int) -> dict[str, list[list[float]]]:
    """Return the wall time and the two CPU times of each step in each round."""
    times = defaultdict(list)
    with sync_playwright() as playwright:
        for _ in range(round_count):
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"),
                args=[
                    "--disable-gpu",
                    "--no-proxy-server",
                    "--host-resolver-rules=MAP * ~NOTFOUND",
                ],
            )
            page = browser.new_page(viewport={"width": 1280, "height": 720})
            sleep(10)  # Chromium keeps loading its own components after the launch
            session = page.context.new_cdp_session(page)
            session.send("Performance.enable", {"timeDomain": "threadTicks"})
            for name, run_step in list_steps(page, path).items():
                sleep(1)  # for the previous step's animation
                started = read_clocks(session)
                run_step()
                page.evaluate(_WAIT_FOR_FRAME)
                times[name].append(list(map(sub, read_clocks(session), started)))
            totals = page.inner_text("#totals")
            browser.close()
    print(f"With a minimum score of 0.6: {totals}")
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--triples", dest="triple_count", type=int, default=100_000)
    parser.add_argument("--rounds", dest="round_count", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        source, path = Path(directory, "triples.jsonl"), Path(directory, "page.html")
        srsly.write_jsonl(source, generate_records(arguments.triple_count))
        started = process_time()
        notes = render_page(source, path).page.notes
        size = path.stat().st_size / 2**20
        print(f"render_page: {process_time() - started:.1f} CPU seconds, {size:.1f} MiB", *notes)
        times = time_steps(path, arguments.round_count)
    rows = [
        (name, *(f"{statistics.median(values):.2f}" for values in zip(*rounds, strict=True)))
        for name, rounds in times.items()
    ]
    print_table(("Step", "Seconds", "CPU, browser", "CPU, main thread"), rows, aligns="lrrr")


if __name__ == "__main__":
    main()
