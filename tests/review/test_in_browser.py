"""The pages in Chromium."""

import pytest
from selenium.webdriver import Keys

from fairpatch.model.errors import InputError
from fairpatch.review.index import Entry, render_index
from support.pages import crowded_evidence, evidence_saying, failing_evidence, page, page_saying

pytestmark = pytest.mark.browser

MARKUP = "\"'></pre></title></style></script><script>window.ran = 1</script><img src=x.png onerror='ran = 1'>"
UPSTREAM_ON_LINKS = "tr.run a[href='#run-3-S2']"


@pytest.fixture
def visit(browser, tmp_path):
    def visit(html, **how):
        path = tmp_path / "page.html"
        path.write_text(html, encoding="utf-8")
        browser.open(path, **how)
        return path.as_uri()

    return visit


def sheets(browser):
    """The text of each candidate's sheet that can be seen."""
    return [sheet.text for sheet in browser.all("dialog") if sheet.is_displayed()]


@pytest.mark.parametrize("scripts", [True, False])
def test_a_cell_opens_its_patch_and_its_first_failing_case(browser, visit, scripts):
    visit(page(), scripts=scripts)
    assert sheets(browser) == []
    browser.click(UPSTREAM_ON_LINKS)
    [sheet] = sheets(browser)
    assert "upstream in test_links: read('../secret') gave b'key'" in sheet
    assert "# by upstream" in sheet
    browser.click("#run-3 .close")
    assert sheets(browser) == []


def test_the_keyboard_reaches_a_cell_opens_it_moves_on_and_comes_back(browser, visit):
    visit(page(), fragment="#candidates")
    browser.press(*[Keys.TAB] * 4, Keys.RIGHT, Keys.RIGHT, Keys.ENTER)
    [sheet] = sheets(browser)
    assert ("starter in test_links" in sheet, "starter in test_dots" in sheet) == (True, False)
    browser.press(Keys.RIGHT)
    assert [sheet.split()[0] for sheet in sheets(browser)] == ["reference"]
    browser.press(Keys.ESCAPE)
    assert sheets(browser) == []
    browser.press(Keys.DOWN, Keys.DOWN)
    assert browser.driver.switch_to.active_element == browser.find(UPSTREAM_ON_LINKS)


def test_a_link_to_a_cell_opens_it(browser, visit):
    visit(page(), fragment="#run-1-S2")
    assert "starter in test_links" in sheets(browser)[0]


def test_markup_from_a_task_stays_text_and_nothing_is_requested(browser, visit):
    address = visit(page_saying(MARKUP))
    browser.click("tr.run .failed a")
    assert browser.find("dialog[open] summary b").text == MARKUP
    assert browser.find("dialog[open] .added").text.endswith(MARKUP)
    assert browser.evaluate("[window.ran, document.images.length, document.scripts.length]") == [None, 0, 1]
    assert (browser.requests(), browser.complaints()) == ([address], [])


def test_markup_from_a_task_stays_text_in_the_index(browser, visit):
    errors = {MARKUP: InputError(MARKUP, MARKUP)}
    address = visit(render_index([Entry(evidence_saying(MARKUP), MARKUP)], errors, [(MARKUP,) * 3]))
    assert browser.find("#tasks th a").text == MARKUP
    assert browser.evaluate("[window.ran, document.images.length, document.scripts.length]") == [None, 0, 0]
    assert (browser.requests(), browser.complaints()) == ([address], [])


def test_the_policy_would_stop_markup_that_escaping_had_missed(browser, visit):
    visit(page().replace("<main>", f"<main>{MARKUP}"))
    assert browser.evaluate("[window.ran, document.images.length]") == [None, 1]
    refused = [each for each in browser.complaints() if "Content Security Policy" in each]
    assert any("x.png" in each for each in refused)


CONTRAST = """(() => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((value) => (value / 255) ** 2.2)
    .reduce((sum, value, index) => sum + value * [0.2126, 0.7152, 0.0722][index], 0.05);
  const behind = (element) => {
    const colour = element ? getComputedStyle(element).backgroundColor : "rgb(255, 255, 255)";
    return colour.startsWith("rgba") ? behind(element.parentElement) : light(colour);
  };
  const ratios = [...document.querySelectorAll("main *")].map((element) => {
    const ratio = light(getComputedStyle(element).color) / behind(element);
    return Math.max(ratio, 1 / ratio);
  });
  return [behind(document.body) < 0.5, Math.min(...ratios)];
})()"""


@pytest.mark.parametrize(
    ("scheme", "media", "dark"),
    [("light", "screen", False), ("dark", "screen", True), ("dark", "print", False)],
)
def test_all_text_has_contrast_in_light_and_dark_and_paper_is_white(browser, visit, scheme, media, dark):
    visit(page(failing_evidence()), scheme=scheme, media=media)
    is_dark, least = browser.evaluate(CONTRAST)
    assert is_dark == dark
    assert least >= 4.5


def test_paper_shows_the_surprises_in_full(browser, visit):
    visit(page(failing_evidence()), media="print")
    [sheet] = sheets(browser)
    assert "# by reject/prefix" in sheet


@pytest.mark.parametrize(("media", "width"), [("screen", 1280), ("screen", 400), ("print", 690)])
def test_sixty_candidates_by_fifteen_tests_fit_the_width(browser, visit, media, width):
    visit(page(crowded_evidence()), media=media, width=width)
    assert browser.evaluate("document.documentElement.scrollWidth") <= width


def test_a_long_sample_is_folded_and_can_be_read_whole(browser, visit):
    visit(page_saying("call()\n" * 40 + "last()"))
    assert "last()" not in browser.find(".sample").text
    browser.click(".sample summary")
    assert browser.find(".sample").text.endswith("last()")
