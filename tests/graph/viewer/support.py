"""Reading a page's data, and driving its graph in a browser."""

import json
import os
import re
import shutil

import pytest
from playwright.sync_api import expect

# Cytoscape.js registers its instance on the container.
CY = "document.getElementById('graph')._cyreg.cy"


def read_payload(page):
    return json.loads(re.search('<script id="data"[^>]*>(.*?)</script>', page)[1])


def find_chromium():
    """Return Chromium's path. Without it, fail in CI and skip elsewhere."""
    if path := shutil.which("chromium"):
        return path
    if "CI" in os.environ:
        pytest.fail("chromium is not on PATH, and CI must run the browser tests")
    pytest.skip("chromium is not on PATH")


def wait_for_graph(page):
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    expect(page.locator("#graph")).to_have_attribute("aria-busy", "false")


def list_drawn(page, selector="node"):
    """Return the label, the window position and the label's box of each matching element."""
    wait_for_graph(page)
    script = f"""selector => {CY}.$(selector).map(element => {{
        const {{left, top}} = element.cy().container().getBoundingClientRect();
        const {{x, y}} = element.isNode() ? element.renderedPosition() : element.renderedMidpoint();
        const label = element.data("label").replaceAll("\\n", " ");
        const box = element.renderedBoundingBox({{includeNodes: false, includeOutlines: false}});
        return {{label, x: left + x, y: top + y, box}};
    }})"""
    return page.evaluate(script, selector)


def list_labels(page, selector="node"):
    return sorted(element["label"] for element in list_drawn(page, selector))


def get_position(page, label):
    (element,) = (item for item in list_drawn(page, "*") if item["label"] == label)
    return element["x"], element["y"]


def get_zoom(page):
    return page.evaluate(f"{CY}.zoom()")


def search_entity(page, query):
    page.fill("#search", query)
    page.keyboard.press("Enter")
