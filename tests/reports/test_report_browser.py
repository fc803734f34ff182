"""The pages' scripts, in a real browser."""

import shutil

import pytest
from playwright import sync_api

from tests.report_support import AWKWARD, branded, photo, save, two_systems
from tests.spacy_support import hide_model
from tfcap.reports.preferences import write_preferences
from tfcap.reports.report import write_report
from tfcap.reports.side_by_side import write_rating_page
from tfcap.schema.results import Name, Result

_BROWSERS = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="module")
def browser():
    if not (path := next(filter(None, map(shutil.which, _BROWSERS)), None)):
        pytest.skip(f"needs a browser on PATH: {', '.join(_BROWSERS)}")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


@pytest.fixture
def tab(browser, monkeypatch):
    """A phone's screen. An error, a breach of the page's policy or a request fails the test."""
    hide_model(monkeypatch)  # It is slow to load.
    page, problems = browser.new_page(viewport={"width": 360, "height": 740}), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("request", lambda sent: sent.url.startswith("http") and problems.append(sent.url))
    yield page
    width = page.evaluate("document.documentElement.scrollWidth")
    page.close()
    assert not problems and width <= 360


def texts(tab, selector):
    return tab.locator(selector).all_text_contents()


def test_report_pages_searches_and_filters(tab, tmp_path):
    photo(tmp_path / "0.jpg")
    rows = [branded(f"{n}.jpg", "Citroën" if n % 10 else "Pepsi") for n in range(60)]
    rows += [branded("x.jpg", "HP", 0.55), Result("y.jpg", error="empty"), Result("z", "A dog.")]
    write_report(save(tmp_path / "r.csv", rows), tmp_path / "r.html")
    tab.goto((tmp_path / "r.html").as_uri())
    assert texts(tab, "#review .file") == ["y.jpg", "x.jpg"]
    assert tab.locator("#photos img").evaluate("image => image.naturalWidth") == 40
    assert texts(tab, "#photos small")[0] == "Pepsi brand, found in the photo, confidence 0.90"

    def status():
        return tab.text_content("#photos [role=status]")

    assert (status(), tab.locator("#photos li").count()) == ("1–24 of 63", 24)
    tab.click("#photos [data-step='1']")
    assert (status(), texts(tab, "#photos .file")[0]) == ("25–48 of 63", "24.jpg")
    tab.fill("#search", "CITROEN 5.jpg")
    assert status() == "1–6 of 6"
    tab.select_option("#brand", label="Pepsi (6)")
    assert status() == "No photo matches."
    tab.click("#brand-3 [data-brand]")
    assert texts(tab, "#photos .file") == ["x.jpg"]
    tab.select_option("#brand", "none")
    assert texts(tab, "#photos .file") == ["z"]


def test_text_stays_text_on_both_pages(tab, tmp_path):
    rows = [branded(f"{text}.jpg", text, caption=text) for text in AWKWARD]
    write_report(save(tmp_path / "r.xlsx", rows), tmp_path / "r.html")
    tab.goto((tmp_path / "r.html").as_uri())
    assert texts(tab, "#photos .caption") == texts(tab, "#photos b") == AWKWARD
    assert texts(tab, "#photos .file") == [row.image for row in rows]
    assert texts(tab, "#shares tbody th") == sorted(AWKWARD)

    photo(tmp_path / "a.jpg")
    names = [Name(text, "PERSON", "entity") for text in AWKWARD]
    systems = [
        save(tmp_path / f"{n}.csv", [Result("a.jpg", AWKWARD[n], names=names)]) for n in (0, 1)
    ]
    write_rating_page(*systems, tmp_path / "rate.html")
    tab.goto((tmp_path / "rate.html").as_uri())
    assert sorted(texts(tab, ".captions p")) == AWKWARD[:2]
    assert texts(tab, "#names bdi") == sorted(AWKWARD)


def test_rating_from_the_keyboard_to_the_table(tab, tmp_path):
    systems = two_systems(tmp_path, 4)
    write_rating_page(*systems, tmp_path / "rate.html")
    tab.goto((tmp_path / "rate.html").as_uri())
    for number in range(4):
        if number == 2:
            tab.reload()
            assert tab.text_content("#status") == "Photo 3 of 4 · 2 rated"
        tab.keyboard.type("143" if tab.text_content("#left").startswith("Named") else "523")
        tab.keyboard.press("Enter")
    assert tab.is_visible("#finished")
    tab.keyboard.press("Shift+Enter")
    assert tab.locator(":checked").count() == 3
    ours = "A" if tab.text_content("#left").startswith("Named") else "B"
    tab.click(f"fieldset[name=fluency] >> text={ours} much better")
    with tab.expect_download() as download:
        tab.click("#save")
    download.value.save_as(tmp_path / "saved.json")
    table = write_preferences(*systems, [tmp_path / "saved.json"], tmp_path / "table.html")
    assert [one.mean for one in table.dimensions.values()] == [1, -0.5, 0.25]

    tab.on("dialog", lambda dialog: dialog.accept())
    tab.click("#reset")
    assert tab.text_content("#status") == "Photo 1 of 4 · 0 rated"
    tab.goto((tmp_path / "table.html").as_uri())
    assert texts(tab, "#gains b") == ["+100.00%", "-50.00%", "+25.00%"]
