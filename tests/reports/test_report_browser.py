"""The pages' scripts, in a real browser."""

import shutil

import pytest
from playwright import sync_api

from tests.report_support import AWKWARD, branded, photo, save, two_systems
from tests.spacy_support import hide_model
from tests.support import run
from tfcap.reports.preferences import write_preferences
from tfcap.reports.report import write_report
from tfcap.reports.side_by_side import write_rating_page
from tfcap.schema.outputs import FoundBrand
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
    photo(tmp_path / "june/0.jpg")
    rows = [branded(f"june/{n}.jpg", "Citroën" if n % 10 else "Pepsi") for n in range(60)]
    rows += [branded("x.jpg", "HP", 0.55), Result("y.jpg", error="empty"), Result("z", "A dog.")]
    write_report(save(tmp_path / "r.csv", rows), tmp_path / "r.html")
    tab.goto((tmp_path / "r.html").as_uri())
    assert texts(tab, "#review .file") == ["y.jpg", "x.jpg"]
    assert tab.locator("#photos img").evaluate("image => image.naturalWidth") == 40
    assert texts(tab, "#photos small")[0] == "Pepsi leading, confidence 0.90"

    def status():
        return tab.text_content("#photos [role=status]")

    assert (status(), tab.locator("#photos li").count()) == ("1–24 of 63", 24)
    tab.click("#photos [data-step='1']")
    assert (status(), texts(tab, "#photos .file")[0]) == ("25–48 of 63", "june/24.jpg")
    tab.reload()
    assert status() == "25–48 of 63"
    for words, found in {"ma": [], "june": [], "CITROEN 5.jpg": ["june/5.jpg"]}.items():
        tab.fill("#search", words)
        assert texts(tab, "#photos .file") == found
    tab.select_option("#brand", label="Pepsi (6)")
    tab.reload()
    assert (status(), tab.input_value("#search")) == ("No photo matches.", "CITROEN 5.jpg")
    tab.click("#brand-3 [data-brand]")
    assert texts(tab, "#photos .file") == ["x.jpg"]
    tab.select_option("#brand", "none")
    assert texts(tab, "#photos .file") == ["z"]


def test_a_correction_moves_the_shares_and_survives_saving_and_remaking(tab, tmp_path):
    photo(tmp_path / "0.jpg")
    rows = [
        branded(f"{n}.jpg", "Pepsi" if n else "HP", review=["Unsure of HP"] * (not n))
        for n in range(5)
    ]
    rows[0].brands.append(FoundBrand("Pepsi", 0.9, (0.1, 0.1, 0.5, 0.5)))
    results = save(tmp_path / "r.xlsx", rows)
    write_report(results, tmp_path / "r.html")
    tab.goto((tmp_path / "r.html").as_uri())

    def shares():
        cells = (
            row.locator("th, td").all_text_contents()
            for row in tab.locator("#shares tbody tr").all()
        )
        return {name: own[:3] for name, *own in cells}

    def card(n):
        return tab.locator("#photos li").nth(n)

    assert shares() == {"Pepsi": ["4", "1", "100.0%"], "HP": ["1", "0", "20.0%"]}
    assert card(0).locator("rect").count() == 1
    tab.click("#review [aria-label='Remove HP']")
    assert "HP" not in card(0).text_content() and "A man holds a can." in card(0).text_content()
    card(1).focus()
    tab.keyboard.type("xjxujcjbdhl\n")
    expected = {"Pepsi": ["3", "0", "60.0%"], "dhl": ["1", "0", "20.0%"]}
    tab.reload()
    assert shares() == expected | {"HP": ["0", "0", "0.0%"]}
    assert (tab.text_content("#branded"), tab.text_content("#doubts")) == ("4", "0")
    with tab.expect_download() as download:
        tab.click("#save")
    download.value.save_as(saved := tmp_path / "corrections.json")

    done = run("report", results, f"--corrections={saved}", f"--output={tmp_path}/new.html")
    assert done.returncode == 0, done.stderr
    tab.goto((tmp_path / "new.html").as_uri())
    assert shares() == expected and tab.locator("#review").count() == 0
    assert tab.locator("#photos .corrected").count() == 4 and "HP" not in tab.inner_text("main")


def test_only_a_click_or_a_digit_votes_and_never_over_another_vote(tab, tmp_path):
    write_rating_page(*two_systems(tmp_path, 1), tmp_path / "rate.html")
    tab.goto((tmp_path / "rate.html").as_uri())
    assert tab.locator("label:has(:focus)").count() == 0
    tab.click("fieldset[name=informativeness] >> text=About equal")
    for key in ("Space", "ArrowRight", "ArrowDown", "5"):
        tab.keyboard.press(key)
    tab.click("fieldset[name=fluency] >> text=A much better")
    tab.keyboard.press("4")
    assert [one.input_value() for one in tab.locator(":checked").all()] == ["0", "2", "-2"]
    sync_api.expect(tab.locator("#finish")).to_be_in_viewport()


def test_equal_captions_are_not_asked_about_and_count_as_ties(tab, tmp_path):
    photo(tmp_path / "a.jpg")
    systems = [
        save(tmp_path / f"{text}.csv", [Result("a.jpg", text), *(Result(n, "Same") for n in "bcd")])
        for text in ("Ours", "Theirs")
    ]
    assert write_rating_page(*systems, tmp_path / "rate.html") == 1
    tab.goto((tmp_path / "rate.html").as_uri())
    tab.keyboard.type("1" if tab.text_content("#left") == "Ours" else "5")
    with tab.expect_download() as download:
        tab.click("#save")
    download.value.save_as(tmp_path / "saved.json")
    table = write_preferences(*systems, [tmp_path / "saved.json"], tmp_path / "table.html")
    assert [one.mean for one in table.dimensions.values()] == [0.25]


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
