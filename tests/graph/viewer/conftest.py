import pytest
from playwright.sync_api import expect, sync_playwright

from ...support import run_command, write_records
from .support import find_chromium


@pytest.fixture(scope="package")
def browser():
    executable_path = find_chromium()
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=executable_path,
            args=["--disable-gpu", "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"],
        )


@pytest.fixture
def open_page(browser, tmp_path):
    """Open records or HTML. A script error, a policy violation or a request fails the test."""
    pages, errors = [], []

    def open_page(records=None, html=None, **options):
        path = tmp_path / f"out-{len(pages)}.html"
        if html:
            path.write_text(html, "utf-8")
        else:
            source = write_records(tmp_path / "in.jsonl", records)
            assert run_command("render", source, path).exit_code == 0
        pages.append(page := browser.new_page(**{"reduced_motion": "reduce"} | options))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: errors.append(message.text))
        page.on("request", lambda item: item.url.startswith("file:") or errors.append(item.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not errors
