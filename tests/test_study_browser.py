"""The study's flow in headless Chromium. Every answer here is made up."""

import shutil
from contextlib import closing

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from study_support import HOSTILE, Server, make_study, stored

from lattice_core.datasets import Scenes15
from lattice_core.plots.quiz import Question, quiz_html

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH for the study's pages")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


def showing(page, number):
    expect(page.get_by_text(f"Picture {number} of")).to_be_visible()
    expect(page.locator("#picture")).to_be_visible()
    return page.locator("#picture").get_attribute("src")


def test_the_whole_flow_with_every_mishap(browser, tmp_path):
    database = make_study(tmp_path / "s", trials=5)
    with closing(Server(database)) as server, browser.new_context() as context:
        page, requests, errors = context.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(server.url)
        expect(page.locator("figcaption")).to_have_text(HOSTILE)
        page.get_by_role("button", name="Start").dblclick()

        first = showing(page, 1)
        page.reload()
        assert showing(page, 1) == first
        page.keyboard.press("?")
        expect(page.get_by_alt_text("Example of =1+1")).to_have_js_property("naturalWidth", 3)
        stale = context.new_page()
        stale.goto(page.url)
        showing(stale, 1)
        page.get_by_role("link", name="Back to the picture").click()
        expect(page.locator("#picture")).to_be_in_viewport(ratio=1)
        page.keyboard.press("2")

        second = showing(page, 2)
        stale.keyboard.press("3")
        assert showing(stale, 2) == second
        expect(stale.get_by_role("status")).to_contain_text("first answer stands")
        stale.close()
        page.go_back()
        page.reload()
        expect(page.get_by_text("You have answered 1 of 5")).to_be_in_viewport()
        page.get_by_role("button", name="Continue").click()
        assert showing(page, 2) == second
        page.get_by_role("button", name=HOSTILE[0]).dblclick()

        showing(page, 3)
        server.close()
        page.keyboard.press("3")
        expect(page.get_by_role("alert")).to_contain_text("did not confirm")
        server.start()
        page.keyboard.press("3")

        # A slow double click: its second half lands on the next trial, here held at its start.
        showing(page, 4)
        held = []
        page.route("**/picture/*", lambda route: held.append(route))
        box = page.get_by_role("button", name=HOSTILE[1]).bounding_box()
        with page.expect_request("**/picture/*"):
            page.mouse.click(box["x"] + 9, box["y"] + 9)
        expect(page.get_by_text("Picture 5 of")).to_be_visible()
        page.mouse.click(box["x"] + 9, box["y"] + 9)
        page.keyboard.press("2")
        held[0].continue_()
        page.unroute("**/picture/*")
        showing(page, 5)
        page.keyboard.press("Tab")
        page.get_by_role("button", name=HOSTILE[0]).press("Enter")

        expect(page.get_by_role("heading")).to_have_text("Thank you")
        page.get_by_role("button", name="Hand over").click()
        page.get_by_role("button", name="Yes, hand over").click()
        page.get_by_role("button", name="Start").click()
        showing(page, 1)
    answers = [(a.participant, a.trial, HOSTILE.index(a.answer)) for a in stored(database)]
    assert answers == [(1, 1, 1), (1, 2, 0), (1, 3, 2), (1, 4, 1), (1, 5, 0)]
    assert not errors
    assert all(url.startswith(server.url) for url in requests)


def test_examples_come_into_sight_and_keys_wait_for_the_picture(browser, tmp_path):
    names = [*Scenes15.classes[:8], "Donaudampfschifffahrt"]
    database = make_study(tmp_path / "s", names, each=2)
    small = {"viewport": {"width": 360, "height": 640}}
    with closing(Server(database)) as server, browser.new_context(**small) as context:
        page = context.new_page()
        page.goto(server.url)
        page.get_by_role("button", name="Start").click()
        showing(page, 1)
        assert page.locator(".choices span").last.bounding_box()["height"] < 25  # one line
        page.get_by_text("Examples of each class").click()
        expect(page.get_by_alt_text("Example of coast")).to_be_in_viewport()
        expect(page.get_by_role("link", name="Back to the picture")).to_be_in_viewport()
        page.keyboard.press("1")
        expect(page.locator("#picture")).to_be_in_viewport(ratio=1)
        page.keyboard.press("2")
        showing(page, 2)
    assert [answer.answer for answer in stored(database)] == ["coast"]


def test_fifteen_classes_fit_a_phone_and_work_without_scripts(browser, tmp_path):
    database = make_study(tmp_path / "s", Scenes15.classes, each=2)
    phone = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
    with closing(Server(database)) as server:
        for scripts in True, False:
            with browser.new_context(**phone, java_script_enabled=scripts) as context:
                page = context.new_page()
                page.goto(server.url)
                page.get_by_role("button", name="Start").tap()
                showing(page, 1)
                for element in page.locator("#picture, button").all():
                    box = element.bounding_box()
                    assert 0 <= box["x"] <= 360 - box["width"]
                    assert 0 <= box["y"] <= 640 - box["height"]
                    assert min(box["width"], box["height"]) >= 44
                assert page.locator("#picture").bounding_box()["width"] >= 256
                page.get_by_role("button", name="tall building").tap()
                showing(page, 2)
    assert [(a.participant, a.answer) for a in stored(database)] == [
        (1, "tall building"),
        (2, "tall building"),
    ]


def test_the_books_quiz_marks_each_question_once(browser):
    question = Question(np.zeros((9, 9)), HOSTILE, HOSTILE[1], np.ones((9, 9)), "it's <made up>")
    with browser.new_context() as context:
        page = context.new_page()
        page.set_content(quiz_html([question] * 2))
        first, second = page.locator(".question").all()
        first.get_by_role("button", name=HOSTILE[1]).dblclick()
        expect(first.locator("p")).to_have_text(f"Right: {HOSTILE[1]}, it's <made up>.")
        expect(first.get_by_alt_text("The solution")).to_be_visible()
        expect(second.get_by_alt_text("The solution")).to_be_hidden()
        second.get_by_role("button", name=HOSTILE[2]).click()
        expect(page.locator("output")).to_have_text("1 right of 2.")
