import re
from itertools import combinations

import pytest
from playwright.sync_api import expect

from spacy_jere import Triple, render
from spacy_jere.graph.viewer import content

from ...support import add_anaphors, make_record
from .support import (
    CY,
    find_chromium,
    get_position,
    get_zoom,
    list_drawn,
    list_labels,
    search_entity,
    wait_for_graph,
)

MARKUP = "</script><!--<img src=x onerror='throw 1'> \"{{ script }}&amp;"
ANA, ACME = ("Ána Ruiz", "PER"), ("Harrow Grid Systems", "ORG")
OSLO, ROME = ("Oslo", "LOC"), ("Rome", "LOC")
FOUNDING = "Nobody but Prof. Ána Ruiz of Acme Inc. founded Harrow Grid Systems."
RECORDS = [
    make_record("a", f"😀 Hello. {FOUNDING} It grew.", (ANA, "founded", ACME, 0.996)),
    make_record(
        "b",
        "Ána Ruiz left Oslo for Rome.",
        (ANA, "born_in", OSLO, 0.4),
        (ANA, "lives_in", ROME, 0.8),
    ),
    make_record(
        "c",
        "HGS is in Rome. Harrow Grid Systems (HGS) grew.",
        (("HGS", "ORG"), "based_in", ROME, 0.7),
    ),
]
PHONE = {"viewport": {"width": 380, "height": 700}, "has_touch": True, "is_mobile": True}


def make_hub_records(count):
    """Return `count` documents that relate "hub" to an item, and each item to a part."""
    return [
        make_record(
            f"doc-{i}",
            f"hub has item {i:03}, with part {i:03}.",
            ("hub", "has", f"item {i:03}", 1),
            (f"item {i:03}", "with", f"part {i:03}", 1),
        )
        for i in range(count)
    ]


def test_search_finds_an_alias_and_shows_all_facts_by_relation(open_page):
    page = open_page(RECORDS)
    page.keyboard.press("/")
    page.keyboard.type("hgs")
    expect(page.get_by_role("option")).to_have_text(["Harrow Grid SystemsAlso: HGS2 facts"])
    page.keyboard.press("Enter")
    expect(page.locator("#details-title")).to_have_text("Harrow Grid Systems")
    expect(page.locator(".group h2")).to_have_text(
        ["Harrow Grid Systems based_in …", "… founded Harrow Grid Systems"]
    )
    expect(page.locator("#details .sentence")).to_have_text(["HGS is in Rome.", FOUNDING])
    page.fill("#search", "ruiz ana")
    page.get_by_role("option").click()
    expect(page.locator("#details-title")).to_have_text("Ána Ruiz")
    page.fill("#search", "zzz")
    expect(page.locator("#search-status")).to_contain_text("No name")


def test_nodes_edges_and_names_in_the_text_are_links(open_page):
    page = open_page(RECORDS)
    page.mouse.move(*get_position(page, "Harrow Grid Systems"))
    expect(page.locator("#graph")).to_have_attribute(
        "title", "Harrow Grid Systems (ORG)\nAlso: HGS"
    )
    page.mouse.click(*get_position(page, "Rome"))
    expect(page.locator(".fact h3 .entity")).to_have_text(["Ána Ruiz", "Harrow Grid Systems"])
    page.mouse.click(*get_position(page, "founded"))
    expect(page.locator("#details .sentence")).to_have_text([FOUNDING])
    expect(page.locator("#details .subject")).to_have_text(["Ána Ruiz"])
    page.click("#details .object")
    expect(page.locator("#details-title")).to_have_text("Harrow Grid Systems")
    assert list_labels(page, ".selected") == ["Harrow Grid Systems"]
    page.locator(".source").last.click()
    expect(page.locator(".target .sentence")).to_have_text(FOUNDING)
    expect(page.locator(".target")).to_be_focused()


def test_every_fact_of_a_large_graph_is_reachable(open_page):
    page = open_page(make_hub_records(130))
    assert "part 129" not in list_labels(page)
    search_entity(page, "hub")
    expect(page.locator("#graph-status")).to_contain_text("of 130 facts of hub")
    node_count = len(list_labels(page))
    page.click("#expand")
    assert len(list_labels(page)) > 1.8 * node_count
    page.click("text=Show 100 more of 110 facts")
    page.click("text=Show 10 more facts")
    expect(page.locator(".fact")).to_have_count(130)
    page.locator(".fact h3 .entity").last.click()
    assert {"item 129", "part 129"} < set(list_labels(page))
    page.go_back()
    expect(page.locator(".fact").last).to_be_in_viewport()


def test_clicking_a_node_draws_its_neighbors(open_page):
    page = open_page(make_hub_records(40), reduced_motion="no-preference")
    wait_for_graph(page)
    search_entity(page, "hub")
    wait_for_graph(page)
    page.wait_for_function(f"() => {CY}.$(':animated').empty()")
    page.mouse.click(*get_position(page, "item 002 (+1)"))
    assert {"item 002", "part 002"} < set(list_labels(page))


def test_evidence_shows_both_sentences_of_distant_arguments(open_page):
    text = "# Ana Ruiz\n\nThe weather was fine. She was born in Oslo. She lives in Rome."
    triples = ("Ana Ruiz", "born_in", "Oslo", 1), ("Oslo", "near", "Rome", 1)
    page = open_page([make_record(1, text, *triples)])
    search_entity(page, "oslo")
    near, born_in = (page.locator(".evidence").nth(i).locator("p") for i in range(2))
    expect(born_in).to_have_text(["# Ana Ruiz", "[…]", "She was born in Oslo.", re.compile("1.00")])
    expect(near).to_have_text(["She was born in Oslo.", "She lives in Rome.", re.compile("1.00")])
    expect(born_in.locator(".subject, .object")).to_have_text(["Ana Ruiz", "Oslo"])


def test_evidence_shows_the_statement_of_two_anaphors(open_page):
    text = "Ana sings. Acme grew. It rained. She joined the company. It was late."
    record = make_record(1, text, ("Ana", "works_for", "Acme", 1))
    page = open_page([add_anaphors(record, "She", "the company")])
    search_entity(page, "ana")
    evidence = page.locator(".evidence")
    expect(evidence.locator("p")).to_have_text(
        ["Ana sings.", "Acme grew.", "[…]", "She joined the company.", re.compile("1.00")]
    )
    expect(evidence.locator(".subject")).to_have_text(["Ana", "She"])
    expect(evidence.locator(".object")).to_have_text(["Acme", "the company"])
    evidence.locator(".source").click()
    expect(page.locator(".snippet.target .sentence")).to_have_text("She joined the company.")
    expect(page.locator(".snippet.target .triple")).to_have_count(1)


def test_text_without_punctuation_is_cut_around_the_arguments(open_page):
    text = "word " * 500 + "ann " + "word " * 500 + "rome" + " word" * 500
    page = open_page([make_record(1, text, ("ann", "in", "rome", 1))])
    search_entity(page, "ann")
    expect(page.locator("#details .sentence")).to_have_text(
        [re.compile(f"^….{{300}}{name}.{{300}}…$") for name in ("ann", "rome")]
    )


def test_hovering_over_a_triple_highlights_nested_arguments(open_page):
    nested = ("Bergen Airport", "serves", "Bergen", 0.9)
    page = open_page([make_record("a", "😀 Bergen Airport is busy.", nested)])
    page.hover(".triple")
    expect(page.locator(".mention.subject")).to_have_text(["Bergen", " Airport"])
    expect(page.locator(".mention.object")).to_have_text(["Bergen"])


def test_filters_apply_to_the_graph_the_table_and_the_selection(open_page):
    page = open_page(RECORDS)
    relation_cells = page.locator("#facts .relation")
    expect(page.locator("#legend button")).to_have_text(["LOC", "ORG", "PER"])
    page.click("#legend >> text=ORG")
    expect(relation_cells).to_have_text(["lives_in", "born_in"])
    page.click("#relations-button")
    page.get_by_label("born_in").uncheck()
    page.keyboard.press("Escape")
    expect(relation_cells).to_have_text(["lives_in"])
    assert list_labels(page) == ["Rome", "Ána Ruiz"]
    page.fill("#min-score", "0.81")
    for selector in ("#graph-empty", "#facts-empty"):
        expect(page.locator(f"{selector}:visible")).to_have_text("No facts pass the filters.")
    search_entity(page, "ana")
    expect(page.locator("#details .notice")).to_contain_text("The filters hide 3 facts.")
    page.click("#details .notice button")
    expect(page.locator(".fact")).to_have_count(3)
    expect(page.locator("#totals")).to_have_text("4 entities · 4 facts · 4 triples")


def test_table_sorts_by_each_kind_of_column(open_page):
    page = open_page(RECORDS)
    for column, expected in [
        ("relation", ["based_in", "born_in", "founded", "lives_in"]),
        ("relation", ["lives_in", "founded", "born_in", "based_in"]),
        ("score", ["founded", "lives_in", "based_in", "born_in"]),
        ("object", ["founded", "born_in", "lives_in", "based_in"]),
    ]:
        page.click(f"th[data-column={column}] button")
        expect(page.locator("#facts .relation")).to_have_text(expected)
    page.locator("#facts td").last.click()
    expect(page.locator("#details .sentence")).to_have_text(["HGS is in Rome."])


def test_url_restores_the_selection_and_the_filters(open_page):
    page = open_page(RECORDS)
    page.fill("#min-score", "0.5")
    search_entity(page, "rome")
    page.fill("#min-score", "1")
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("#details-title")).to_have_text("Rome")
    expect(page.locator("#min-score")).to_have_value("1")
    expect(page.locator("#facts td:last-child")).to_have_text(["1.00"])  # 0.996
    page.go_back()
    expect(page.locator("#details-panel")).to_be_hidden()
    expect(page.locator("#min-score")).to_have_value("0.5")
    expect(page.locator("#facts tr")).to_have_count(3)
    page.goto(page.url.partition("#")[0] + "#entity=x&relations=[&sort=x&factPage=9&minScore=x")
    expect(page.locator("#facts tr")).to_have_count(4)


def test_closing_a_selection_restores_the_page_and_the_scroll_position(open_page):
    page = open_page(make_hub_records(360))
    page.click("#documents-tab")
    page.fill("#documents-pager input", "7")
    page.keyboard.press("Enter")
    link = page.locator("#documents .mention", has_text="item 330")
    link.scroll_into_view_if_needed()
    box = link.bounding_box()
    link.click()
    expect(page.locator("#details-title")).to_have_text("item 330")
    page.keyboard.press("Escape")
    expect(link).to_be_focused()
    assert link.bounding_box() == box
    search_entity(page, "doc-77")
    expect(page.locator("#documents-pager input")).to_have_value("2")
    expect(page.locator("#documents h2", has_text="doc-77")).to_be_in_viewport()


def test_tab_visits_each_control_with_visible_focus_and_leaves_the_page(open_page):
    page = open_page(RECORDS)
    wait_for_graph(page)
    controls = page.locator(":is(a, button, input, #graph):visible").count()
    describe_focus = """() => {
        const element = document.activeElement;
        return element === document.body ? null : getComputedStyle(element).outlineStyle;
    }"""
    outlines = []
    for _ in range(controls + 1):
        page.keyboard.press("Tab")
        outlines.append(page.evaluate(describe_focus))
    assert outlines == ["solid"] * controls + [None]


def test_keys_buttons_and_trackpad_zoom_the_graph(open_page):
    page = open_page(RECORDS)
    x, y = get_position(page, "Rome")
    page.press("#graph", "ArrowLeft")
    assert get_position(page, "Rome") == pytest.approx((x + 60, y))
    page.press("#graph", "+")
    page.click("#zoom-in")
    assert get_zoom(page) == pytest.approx(1.4**2)
    page.press("#graph", "0")
    assert get_position(page, "Rome") == pytest.approx((x, y))
    page.mouse.move(x, y)
    page.mouse.wheel(0, -2)
    wait_for_graph(page)
    assert 1 < get_zoom(page) < 1.03


def test_phone_has_legible_labels_and_touch_gestures(open_page):
    page = open_page(make_hub_records(40), **PHONE)
    nodes = list_drawn(page)
    assert len(nodes) >= 8 and not list_drawn(page, "node.unlabeled")
    assert all(0 < node["x"] < 380 for node in nodes)
    for a, b in combinations((node["box"] for node in nodes), 2):  # each has a margin of 4 pixels
        assert max(a["x1"] - b["x2"], b["x1"] - a["x2"], a["y1"] - b["y2"], b["y1"] - a["y2"]) > -12
    assert page.evaluate("document.documentElement.scrollWidth") == 380
    page.touchscreen.tap(*get_position(page, "part 001"))
    expect(page.locator("#details-title")).to_have_text("part 001")
    expect(page.locator("#details .sentence")).to_be_in_viewport()
    page.tap("#close-details")
    wait_for_graph(page)
    session = page.context.new_cdp_session(page)
    for event_type, offset in [("touchStart", 40), ("touchMove", 60), ("touchMove", 100)]:
        points = [{"x": 190 + sign * offset, "y": 215, "id": sign + 1} for sign in (-1, 1)]
        session.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": points})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert get_zoom(page) > 1.4
    page.tap("#fit")
    page.tap("#zoom-out")
    assert get_zoom(page) < 1
    font_size = f"{CY}.nodes()[0].numericStyle('font-size') * {CY}.zoom()"
    page.wait_for_function(f"() => Math.round({font_size}) === 12")


def test_resizing_redraws_the_graph_within_the_window(open_page):
    page = open_page(make_hub_records(40))
    wide_count = len(list_drawn(page))
    page.set_viewport_size(PHONE["viewport"])
    nodes = list_drawn(page)
    assert len(nodes) < wide_count and all(0 < node["x"] < 380 for node in nodes)
    page.click("#facts-tab")
    expect(page.locator("#graph")).to_be_hidden()
    expect(page.locator("#facts tr").first).to_be_in_viewport(ratio=1)
    page.set_viewport_size({"width": 1280, "height": 720})
    expect(page.locator("#graph")).to_be_visible()
    assert len(list_drawn(page)) == wide_count


def test_markup_in_the_input_stays_text(open_page):
    page = open_page([make_record(MARKUP, f"{MARKUP} B", ((MARKUP, MARKUP), MARKUP, "B", 1))])
    page.click("#documents .mention")
    page.reload()
    expect(page.locator(".fact")).to_have_count(1)
    for selector in ("#documents h2", ".mention", "#facts .relation", "#legend button", ".source"):
        assert page.locator(selector).first.text_content() == MARKUP
    assert not page.locator("img").count()


def test_empty_and_truncated_pages_say_so(open_page, monkeypatch):
    page = open_page([])
    expect(page.locator("#graph-empty:visible")).to_have_text("There are no facts to show.")
    monkeypatch.setattr(content, "MAX_TRIPLES", 3)
    notes = open_page(RECORDS).locator("#notes")
    expect(notes).to_contain_text("the first 3 of 4 triples")
    notes.get_by_role("button").click()
    expect(notes).to_be_hidden()


def test_notebook_draws_arcs_above_an_interactive_page(open_page, blank):
    doc = blank('"Ann" lives in <Rome> and leads Acme')
    doc._.triples = [Triple(doc[1:2], MARKUP, doc[6:7]), Triple(doc[10:11], "led_by", doc[1:2])]
    page = open_page(html="<meta charset=utf-8>" + render(doc)._repr_html_())
    expect(page.locator(".arc bdi")).to_have_text([MARKUP, "led_by"])
    assert "".join(page.locator(".segment").all_text_contents()) == doc.text
    for index, word in enumerate(["Rome", "Ann"]):
        arrow = page.locator(".arrow").nth(index).bounding_box()
        target = page.locator(".segment", has_text=word).bounding_box()
        assert 0 < arrow["x"] + arrow["width"] / 2 - target["x"] < target["width"]
    frame, url = page.frame_locator("iframe"), page.url
    frame.locator(".mention", has_text="Rome").click()
    expect(frame.locator("#details-title")).to_have_text("Rome")
    assert list_labels(page.frames[1]) == ["Acme", "Ann", "Rome"]
    assert page.url == url and not page.locator("img").count()


def test_missing_chromium_fails_only_in_ci(monkeypatch):
    outcomes = pytest.fail.Exception, pytest.skip.Exception
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("CI", "true")
    with pytest.raises(outcomes) as ci_outcome:
        find_chromium()
    monkeypatch.delenv("CI")
    with pytest.raises(outcomes) as local_outcome:
        find_chromium()
    assert (ci_outcome.type, local_outcome.type) == outcomes
