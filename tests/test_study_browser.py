"""The study's flow in headless Chromium. Every answer here is made up."""

import shutil
from contextlib import closing, contextmanager
from urllib.parse import urljoin

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from study_support import HOSTILE, Server, make_study, stored

from lattice_tools.datasets import Scenes15
from lattice_tools.plots.quiz import Question, quiz_html

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH for the study's pages")
expect.set_options(timeout=30_000)

PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
PHONE_ON_ITS_SIDE = PHONE | {"viewport": {"width": 640, "height": 360}}
with_and_without_scripts = pytest.mark.parametrize("scripts", [True, False])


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
        stale.goto(page.url.removesuffix("#examples"))
        showing(stale, 1)
        page.get_by_role("link", name="Back to the picture").click()
        expect(page.locator("#picture")).to_be_in_viewport(ratio=1)
        showing(page, 1)
        page.keyboard.press("2")

        second = showing(page, 2)
        stale.keyboard.press("3")
        assert showing(stale, 2) == second
        expect(stale.get_by_role("status")).to_contain_text("first answer stands")
        stale.close()
        page.go_back()
        page.reload()
        expect(page.get_by_text("You have answered 1 of 5")).to_be_in_viewport()
        page.get_by_role("button", name="Continue").first.click()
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
        showing(page, 1)
        page.keyboard.press("2")
        showing(page, 2)
    assert [answer.answer for answer in stored(database)] == ["coast"]


def test_fifteen_classes_fit_a_phone_and_work_without_scripts(browser, tmp_path):
    database = make_study(tmp_path / "s", Scenes15.classes, each=2)
    with closing(Server(database)) as server:
        for scripts in True, False:
            with browser.new_context(**PHONE, java_script_enabled=scripts) as context:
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


@pytest.fixture
def database(tmp_path):
    """A study with so many classes that their buttons reach the foot of a phone's screen."""
    return make_study(tmp_path / "s", [*Scenes15.classes, *"ABCDEFGHI"], each=2, trials=2)


@pytest.fixture
def visit(browser, database):
    """Open the introduction in a new browser with the given options."""

    @contextmanager
    def opened(scripts=True, **options):
        with browser.new_context(java_script_enabled=scripts, **options) as context:
            page = context.new_page()
            page.goto(server.url)
            yield page

    with closing(Server(database)) as server:
        yield opened


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def start(page):
    press(page, "Start")
    return showing(page, 1)


def open_examples(page):
    page.get_by_text("Examples of each class").first.click()
    expect(page.get_by_alt_text("Example of coast")).to_be_visible()


def hand_over(page):
    press(page, "Hand over")
    page.get_by_role("checkbox").check()
    press(page, "Yes, hand over")
    expect(page.get_by_role("button", name="Start")).to_be_visible()


def another_tab(page, path="/"):
    tab = page.context.new_page()
    tab.goto(urljoin(page.url, path))
    return tab


def centre(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def expect_handed_over(page):
    expect(page.get_by_role("heading")).to_have_text("This device was handed over")
    expect(page.get_by_role("button")).to_have_count(0)


@with_and_without_scripts
@pytest.mark.parametrize("device", [PHONE, PHONE_ON_ITS_SIDE], ids=["upright", "sideways"])
def test_more_taps_on_back_to_the_picture_answer_nothing(visit, database, device, scripts):
    with visit(scripts, **device) as page:
        first = start(page)
        open_examples(page)
        page.locator("figure").last.evaluate("figure => figure.scrollIntoView()")
        place = centre(page.get_by_role("link", name="Back to the picture"))
        page.touchscreen.tap(*place)
        page.touchscreen.tap(*place)
        assert showing(page, 1) == first
        page.touchscreen.tap(*place)  # however late it comes
        press(page, "forest")
        showing(page, 2)
    assert [answer.answer for answer in stored(database)] == ["forest"]


@with_and_without_scripts
def test_a_picture_takes_no_answer_in_its_first_moment(visit, database, scripts):
    with visit(scripts, **PHONE) as page:
        start(page)
        place = centre(page.get_by_role("button", name="coast"))
        clock = page.context.new_cdp_session(page)
        for come_back in page.go_back, page.reload:
            clock.send("Animation.setPlaybackRate", {"playbackRate": 0})
            if come_back == page.go_back:
                open_examples(page)
            come_back()
            expect(page.get_by_role("button", name="coast")).to_be_visible()
            page.touchscreen.tap(*place)
            page.keyboard.press("1")
            clock.send("Animation.setPlaybackRate", {"playbackRate": 1})
            showing(page, 1)
        press(page, "forest")
        showing(page, 2)
    assert [answer.answer for answer in stored(database)] == ["forest"]


@with_and_without_scripts
def test_the_browsers_back_leads_from_the_examples_to_the_picture(visit, scripts):
    with visit(scripts, **PHONE) as page:
        first = start(page)
        for reload in False, True:
            open_examples(page)
            if reload:
                page.reload()
            page.go_back()
            # Without the script, the browser returns to where the page was scrolled.
            expect(page.locator("#picture")).to_be_in_viewport(ratio=1 if scripts else 0)
            assert showing(page, 1) == first


def test_closed_examples_leave_no_history_and_the_introduction_leads_on(visit):
    with visit(**PHONE) as page:
        first = start(page)
        open_examples(page)
        page.get_by_role("link", name="Back to the picture").dblclick()
        showing(page, 1)
        page.go_back()
        page.get_by_role("button", name="Hand over").last.scroll_into_view_if_needed()
        onward = page.get_by_role("button", name="Continue").last
        expect(onward).to_be_in_viewport()
        onward.tap()
        assert showing(page, 1) == first


def test_a_newcomer_sees_the_hand_over_without_scrolling(visit):
    with visit(**PHONE) as page:
        start(page)
        hand_over_button = another_tab(page).get_by_role("button", name="Hand over").first
        expect(hand_over_button).to_be_in_viewport(ratio=1)


def test_examples_opened_by_their_address_lead_to_the_picture(visit):
    with visit() as page:
        first = start(page)
        tab = another_tab(page, "#examples")
        tab.get_by_role("link", name="Back to the picture").click()
        assert showing(tab, 1) == first


@with_and_without_scripts
def test_no_old_tab_acts_for_the_new_participant(visit, database, scripts):
    with visit(scripts) as answering:
        start(answering)
        reloading = another_tab(answering, answering.url)
        continuing, leaving, staying, newcomer = (another_tab(answering) for _ in range(4))
        press(staying, "Hand over")
        hand_over(newcomer)
        start(newcomer)

        press(answering, "coast")
        expect_handed_over(answering)
        answering.keyboard.press("1")
        reloading.reload()
        press(continuing, "Continue")
        press(leaving, "Hand over")
        staying.get_by_role("link", name="No, back to the study").click()
        for tab in answering, reloading, continuing, leaving, staying:
            expect_handed_over(tab)

        press(newcomer, "forest")
        showing(newcomer, 2)
    assert [(a.participant, a.answer) for a in stored(database)] == [(2, "forest")]


@with_and_without_scripts
def test_an_answer_without_the_cookie_is_not_dropped_unsaid(visit, database, scripts):
    with visit(scripts) as page:
        start(page)
        page.context.clear_cookies()
        press(page, "coast")
        expect(page.get_by_role("heading")).to_have_text("The study needs its cookie")
        assert page.reload().request.method == "GET"
    assert stored(database) == []


def test_a_refused_answer_is_reported(visit):
    with visit() as page:
        start(page)
        page.route("**/answer?*", lambda route: route.fulfill(status=404))
        press(page, "coast")
        expect(page.get_by_role("alert")).to_contain_text("not stored")


def test_back_after_a_hand_over_says_so(visit):
    with visit() as page:
        start(page)
        page.goto(urljoin(page.url, "/"))
        hand_over(page)
        page.go_back()
        expect_handed_over(page)
        page.get_by_role("link", name="Go to the introduction").click()
        start(page)


def test_a_finished_participant_is_not_offered_more(visit):
    with visit() as page:
        start(page)
        press(page, "coast")
        showing(page, 2)
        press(page, "coast")
        expect(page.get_by_role("heading")).to_have_text("Thank you")
        page.go_back()
        expect(page.get_by_role("button")).to_have_text(["Hand over to a new participant"])


def test_keys_are_mentioned_only_where_they_are_shown_and_work(visit):
    for options, keys in ({}, True), (PHONE, False), ({"scripts": False}, False):
        with visit(**options) as page:
            assert ("key" in page.locator("main").inner_text()) == keys
            start(page)
            assert page.locator("kbd").first.is_visible() == keys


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
