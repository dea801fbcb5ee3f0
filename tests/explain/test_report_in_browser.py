"""The report in a browser: its layout, search, sorting and print."""

import re
import subprocess

import numpy as np
import polars as pl
import pytest

from amounts import fitted, table_for
from c45_polars import (
    C45Classifier,
    C45ForestClassifier,
    C45RulesClassifier,
    C50Classifier,
    GradientBoostedClassifier,
    ScorecardClassifier,
)
from learners import HOSTILE, hostile_model
from programs import needs
from reports import loans, months, rules_on_page, tree_of
from tables import textbook

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

PHONE = {"width": 390, "height": 800}


@pytest.fixture(scope="module")
def small():
    return C50Classifier(pruning="probability").fit(loans(0), "status")


@pytest.fixture
def show(browser, tmp_path):
    """Open a report from a file. No script may fail, and nothing else may be fetched."""
    pages, problems = [], []

    def note_request(request):
        if not request.url.startswith("file:"):
            problems.append(request.url)

    def opened(html, **settings):
        path = tmp_path / f"{len(pages)}.html"
        path.write_text(html, "utf-8")
        page = browser.new_page(**settings)
        pages.append(page)
        page.on("pageerror", problems.append)
        page.on("request", note_request)
        page.goto(path.as_uri())
        return page

    yield opened
    for page in pages:
        page.close()
    assert problems == []


def listed(page):
    return page.locator("#rules tbody tr:visible .wide").all_inner_texts()


def column(page, table, heading):
    return page.locator(f'#{table} tbody tr:visible td[data-name="{heading}"]').all_inner_texts()


def printed(page):
    """Each sheet's text."""
    done = subprocess.run(
        ["pdftotext", "-layout", "-", "-"], input=page.pdf(), capture_output=True, check=True
    )
    return done.stdout.decode().split("\f")[:-1]


@needs("chromium")
def test_everything_shows_without_scripts(show, small):
    page = show(small.to_html(loans(1)), java_script_enabled=False)
    assert listed(page) == small.rules()["conditions"].to_list()
    assert page.locator("svg:visible").count() == 6  # the tree, three effects, gains and calibration
    assert page.locator("#cutoffs").is_visible()
    assert page.locator("input:visible").count() == 0


@needs("chromium")
@needs("pdftotext")
def test_a_printout_has_the_largest_rules_under_headings_the_picture_and_the_bars(show):
    page = show(tree_of(277).to_html())
    sheets = printed(page)
    count = int(re.search(r"room only for the (\d+) largest of 277", " ".join("".join(sheets).split()))[1])
    with_rules = [
        sheet for sheet in sheets if re.search(r"^ *\d+ +shop = s\d+ +(true|false) ", sheet, re.M | re.I)
    ]
    assert len(set(re.findall(r"shop = s\d+", "".join(with_rules)))) >= count > 60
    assert len(with_rules) > 1
    assert all("Predicts" in sheet for sheet in with_rules)
    page.emulate_media(media="print")
    assert page.locator(".picture svg").is_visible()
    assert page.locator("#rules .bar").first.evaluate("e => getComputedStyle(e).printColorAdjust") == "exact"


@needs("chromium")
def test_a_phone_neither_scrolls_sideways_nor_cuts_text_off(show, small):
    card = ScorecardClassifier().fit(loans(0), "status")
    deep = C45Classifier(pruning=None).fit(loans(0, 600), "status")
    pages = [small.to_html(loans(1)), card.to_html(loans(1)), deep.to_html(), hostile_model().to_html()]
    pages += [
        small.to_html(months(), by="month"),
        fitted("tree poisson")[0].to_html(table_for("any poisson", seed=1)),
    ]
    for html in pages:
        page = show(html, viewport=PHONE)
        outside = page.evaluate("""() => {
            for (const fold of document.querySelectorAll("details")) fold.open = true;
            return [...document.body.querySelectorAll("*")]
                .filter(own => own.getBoundingClientRect().right > innerWidth).map(own => own.outerHTML);
        }""")
        assert outside == []
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


@needs("chromium")
def test_a_search_for_a_condition_finds_that_condition(show, small):
    page, conditions = show(small.to_html()), small.rules()["conditions"].to_list()
    men = [text for text in conditions if "sex = M" in text]
    assert 0 < len(men) < len(conditions)
    for typed in ("sex = M", "SEX=m"):
        page.fill("#search input", typed)
        assert listed(page) == men
    assert page.inner_text("#count").startswith(f"{len(men)} of the {len(conditions)}")


@needs("chromium")
def test_a_search_marks_every_match_in_the_tree_and_survives_back(show, tmp_path):
    page = show(tree_of(277).to_html())
    page.fill("#search input", "s1")
    assert page.locator("#outline .found").count() == len(listed(page)) == 111
    (tmp_path / "other.html").write_text("another page")
    page.goto((tmp_path / "other.html").as_uri())
    page.go_back()
    page.wait_for_selector("#count:has-text('111 of the 277')")
    assert (page.input_value("#search input"), len(listed(page))) == ("s1", 111)


@needs("chromium")
def test_sorting_shows_its_direction(show, small):
    page, rules = show(small.to_html()), small.rules(pos_label="bad").sort("rate")["conditions"].to_list()
    button = page.locator("#rules th button", has_text="Training rate")
    for arrow, expected in (("▼", rules[::-1]), ("▲", rules)):
        button.click()
        assert listed(page) == expected
        assert arrow in button.evaluate("e => getComputedStyle(e, '::after').content")


@needs("chromium")
def test_text_stays_text(show):
    title = "</title><img src=x onerror=alert(1)>"
    page = show(hostile_model().to_html(title=title))
    assert page.locator("img").count() == 0
    assert page.title() == page.inner_text("h1") == title
    assert HOSTILE[12] in page.inner_text("#rules")
    weather = C45Classifier().fit(textbook("weather").rename({"play": "<i>y"}), "<i>y")
    assert show(weather.to_html()).inner_text("h1") == "Predicting <i>y"


@needs("chromium")
def test_a_leafs_shown_answer_is_the_models_own(show):
    frame = loans(0, 400)
    model = C45Classifier(pruning="probability", max_leaves=12).fit(frame, "status")
    leaves, chances = model.explain(frame)["rule"], model.predict_proba(frame)[:, 0]
    page, text = show(model.to_html(loans(1))), model.to_text(pos_label="bad")
    in_table, in_text = column(page, "rules", "Chance of “bad”"), re.findall(r"\[(\S+) bad\]", text)
    assert in_table != column(page, "rules", "Training rate")
    for leaf, chance in dict(zip(leaves, chances, strict=True)).items():
        in_picture = page.locator(f'.picture [data-rule="{leaf}"] text').first.text_content().split()[0]
        in_outline = page.locator(f'#outline [data-rule="{leaf}"] .answer').text_content()
        assert in_picture == in_outline == in_table[leaf - 1] == in_text[leaf - 1]
        assert float(in_picture.rstrip("%")) == pytest.approx(100 * chance, abs=0.5)


@needs("chromium")
def test_a_picked_share_shows_its_cutoff(show):
    card, later = ScorecardClassifier().fit(loans(0), "status"), loans(1)
    page = show(card.to_html(later))
    page.fill("#picker input", "12")
    cells = page.locator("#cutoffs .picked td").evaluate_all("all => all.map(own => own.dataset.value)")
    total, _, flagged, caught, _, rest = map(float, cells)
    is_flagged, is_bad = card.points(later) >= total, (later["status"] == "bad").to_numpy()
    assert (flagged, caught, rest) == pytest.approx(
        (is_flagged.mean(), is_flagged[is_bad].mean(), is_bad[~is_flagged].mean())
    )
    assert "Share caught" in page.inner_text("#picked")
    assert column(page, "rules", "Rule") == [str(rule + 1) for rule in range(card.size_)]


@needs("chromium")
@needs("pdftotext")
@pytest.mark.parametrize(
    "learner",
    [
        C45Classifier(pruning=None),
        C45RulesClassifier(),
        C50Classifier(trials=5),
        ScorecardClassifier(),
        C45ForestClassifier(n_estimators=10),
        GradientBoostedClassifier(),
    ],
    ids=repr,
)
def test_a_report_prints_on_ten_sheets_is_legible_and_raises_no_false_alarm(learner, show):
    frame = loans(0, 4000).with_columns(income=np.random.default_rng(0).lognormal(10, 1, 4000))
    learner.fit(frame[:3000], "status")
    page = show(learner.to_html(frame[3000:]), viewport={"width": 768, "height": 900})
    assert len(printed(page)) <= 10
    assert "Nothing has moved" in page.inner_text("#verdict")
    assert page.locator(".bands").count() >= (0 if isinstance(learner, C45RulesClassifier) else 3)
    assert page.evaluate("document.documentElement.scrollWidth") <= 768
    for media in ("screen", "print") if rules_on_page(learner) else ():
        page.emulate_media(media=media)
        assert page.locator("#rules .wide:visible").first.bounding_box()["width"] > 170
    monitored = frame[3000:].drop("status").with_columns(week=pl.int_range(1000) % 8)
    assert "Nothing has moved" in show(learner.to_html(monitored, by="week")).inner_text("#verdict")


@needs("chromium")
def test_a_leaf_is_found_by_its_number_in_view_and_clearing_folds_the_outline(show):
    frame = loans(0).with_columns(income=np.random.default_rng(1).integers(100, size=3000))
    page = show(C45Classifier(pruning=None, threshold_penalty=False).fit(frame, "status").to_html())
    folds = "[...document.querySelectorAll('#outline details')].map(own => own.open)"
    before = page.evaluate(folds)
    page.fill("#search input", "leaf 11")
    assert column(page, "rules", "Leaf") == ["11"]
    assert page.evaluate("""[...document.querySelectorAll("#model .found")].some(own => {
        const box = own.getBoundingClientRect();
        return box.height && box.top >= 0 && box.bottom <= innerHeight })""")
    page.fill("#search input", "")
    assert page.evaluate(folds) == before
    for link in page.locator("nav a").all():
        assert page.locator(link.get_attribute("href")).count() == 1


@needs("chromium")
def test_a_search_marks_the_picture_and_blanks_sort_last(show, small):
    page = show(small.to_html(loans(1).filter(sex="M")))
    page.fill("#search input", "leaf 2")
    assert page.locator(".picture .found").get_attribute("data-rule") == "2"
    page.fill("#search input", "")
    for _ in range(2):
        page.locator("#rules th button", has_text="Measured rate").click()
        rates = column(page, "rules", "Measured rate")
        assert rates[0] != rates[-1] == "\N{EN DASH}"
