"""The report, as a reader sees it in a browser."""

import re
import subprocess
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import amounts
from amounts import fitted, table_for
from c45_polars import (
    C45Classifier,
    C45ForestClassifier,
    C45RulesClassifier,
    C50Classifier,
    GradientBoostedClassifier,
    ScorecardClassifier,
    load,
)
from c45_polars.evaluation.training import training_evaluation
from learners import HOSTILE, KINDS, case, hostile_model
from programs import needs
from tables import DATA, textbook

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

PHONE = {"width": 390, "height": 800}


def loans(seed, rows=3000):
    rng = np.random.default_rng(seed)
    sex, age = rng.choice(["F", "M"], rows), rng.integers(18, 80, rows)
    region = rng.choice(["north", "south", "east", "west"], rows)
    chance = 0.03 + 0.6 * ((sex == "M") & (age < 30)) + 0.3 * ((sex == "F") & (region == "west"))
    status = np.where(rng.random(rows) < chance, "bad", "good")
    return pl.DataFrame({"sex": sex, "age": age, "region": region, "status": status})


def months():
    """Without labels. From the fourth month on, the applicants are younger."""
    frame = loans(2, 6000).drop("status").with_columns(month=1 + pl.int_range(6000) // 1000)
    return frame.with_columns(pl.when(pl.col("month") > 3).then(pl.col("age") // 2 + 9).otherwise("age"))


def tree_of(leaves):
    codes = np.arange(2 * leaves) // 2
    frame = pl.DataFrame({"shop": [f"s{code}" for code in codes], "y": codes % 3 == 0})
    return C45Classifier(pruning=None).fit(frame, "y")


def words(html):
    """The page's text, on one line."""
    body = re.sub(r"<(style|script)>.*?</\1>", "", html, flags=re.DOTALL)
    return " ".join(re.sub(r"<[^>]*>", "", body).split())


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


def rules_on_page(model):
    rules = model.rules()
    return 0 if rules["trial"].max() > 1 or hasattr(model, "n_estimators_") else len(rules)


def column(page, table, heading):
    return page.locator(f'#{table} tbody tr:visible td[data-name="{heading}"]').all_inner_texts()


def printed(page):
    """Each sheet's text."""
    done = subprocess.run(
        ["pdftotext", "-layout", "-", "-"], input=page.pdf(), capture_output=True, check=True
    )
    return done.stdout.decode().split("\f")[:-1]


def test_it_says_what_is_predicted_how_well_and_on_what(small):
    later = loans(1, 2000)
    text, bad = words(small.to_html(later, title="Loans in May")), later["status"] == "bad"
    assert text.startswith("Loans in May")
    assert "the chance that status is “bad”" in text
    assert "Measured on 2,000 cases" in text
    assert "flatter" not in text
    assert f"Ranking (AUC){roc_auc_score(bad, small.predict_proba(later)[:, 0]):.2f}" in text
    assert f"Always answering “good” would get {bad.mean():.0%} wrong" in text
    assert "population stability index" in text
    assert "the chance that status is “good”" in words(small.to_html(later, pos_label="good"))


def test_training_figures_are_marked_even_when_the_table_is_given(small):
    assert "Training figures, which flatter" in words(small.to_html())
    assert "training table" in words(small.to_html(loans(0)))
    assert "flatter" in words(small.to_html(loans(0)))


def test_a_cutoff_is_stated_beside_the_errors(small):
    assert "It predicts “bad” from a chance of 20% up" in words(small.with_cutoff("bad", 0.2).to_html())


def test_a_segment_that_has_changed_is_named(small):
    later = loans(1).with_columns(status=pl.when(sex="F").then(pl.lit("good")).otherwise("status"))
    departed = small.to_html(later).split('id="departed"')[1].split("</table>")[0]
    assert "sex = F and region = west" in departed


def test_reweighted_classes_are_owned_up_to():
    model = C45Classifier(class_weight="balanced", max_depth=2).fit(loans(0), "status")
    assert "classes were reweighted" in words(model.to_html())


@pytest.mark.parametrize("class_weight", [None, "balanced", {"bad": 5}], ids=str)
@pytest.mark.parametrize("learner", [C45Classifier, C45RulesClassifier, ScorecardClassifier])
def test_stored_training_figures_are_those_of_the_table(learner, class_weight, tmp_path):
    frame = loans(0)
    learner(class_weight=class_weight).fit(frame, "status").save(tmp_path / "m.json")
    model = load(tmp_path / "m.json")
    stored, measured = training_evaluation(model.model_).to_dict(), model.evaluate(frame)
    for figure in ("cases", "error_rate", "baseline_error_rate", "log_loss", "baseline_log_loss", "ks"):
        assert stored[figure] == pytest.approx(measured.to_dict()[figure])
    assert measured.to_dict()["psi"] == pytest.approx(0, abs=1e-9)
    np.testing.assert_allclose(model.rules(pos_label="bad")["rate"], measured.segments["rate"])


def test_voting_and_boosted_rules_are_described_as_they_work():
    frame = loans(0)
    voting = words(C50Classifier(rules=True).fit(frame, "status").to_html())
    assert "All the rules that a case meets vote" in voting
    assert "The first rule that a case meets" in words(C45RulesClassifier().fit(frame, "status").to_html())
    boosted = C50Classifier(rules=True, trials=3).fit(frame, "status")
    assert "A trial is one set of rules" in words(boosted.to_html())
    np.testing.assert_allclose(boosted.rules()["cases"], boosted.rules(frame)["cases"])


@pytest.mark.parametrize("seed", range(len(KINDS)))
def test_every_kind_has_a_report_with_and_without_a_table(seed):
    model, rows = case(seed)
    labels = np.random.default_rng(seed).choice(model.classes_, len(rows))
    for html in (model.to_html(), model.to_html(rows, labels), model.to_html(rows[:1], labels[:1])):
        assert html.count("<script") == 1
        assert html.count("<tr data-rule") == rules_on_page(model)
        assert not re.search(r"\b(nan|(?<!=)None|inf)\b", words(html))


@pytest.mark.parametrize("path", sorted((DATA / "models").glob("*.json")), ids=lambda path: path.stem)
def test_released_files_have_a_report(path):
    model = load(path)
    assert model.to_html().count("<tr data-rule") == rules_on_page(model)


@pytest.mark.parametrize("scale", [None, (600, 50, 20)], ids=str)
def test_a_risky_rules_points_are_warm_on_either_scale(scale):
    card = ScorecardClassifier(max_rules=1, scale=scale).fit(loans(0), "status")
    assert card.rules(pos_label="bad")["rate"][0] > 0.5
    row = card.to_html().split('<tr data-rule="1"')[1].split("</tr>")[0]
    assert ":50%" in row
    assert "cool" not in row


def test_labels_need_a_table(small):
    with pytest.raises(ValueError, match="needs X"):
        small.to_html(y="status")


def test_a_huge_tree_says_what_it_leaves_out():
    html = tree_of(5000).to_html()
    assert "lists the 1,000 largest of 5,000, and leaves out the other 4,000" in words(html)
    assert len(html) < 1_000_000


def test_the_command(c45, small):
    small.save("m.json")
    loans(1).write_csv("later.csv", separator=";")
    flags = ["--data", "later.csv", "--title", "May", "--pos-label", "good"]
    assert c45("export", "m.json", "--to", "html", *flags, "-o", "r.html")[0] == 0
    assert Path("r.html").read_text("utf-8") == small.to_html(loans(1), title="May", pos_label="good")
    assert "does not apply" in c45("export", "m.json", "--to", "svg", "--data", "later.csv")[2]
    assert "without --data" in c45("export", "m.json", "--to", "html", "--separator", ";")[2]
    assert c45("export", "m.json", "--to", "html", "--data", "later.csv", "-o", "later.csv")[0] != 0
    assert pl.read_csv("later.csv", separator=";").equals(loans(1))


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


@pytest.mark.parametrize("kind", amounts.KINDS)
def test_every_regressor_has_a_report(kind):
    model, new = fitted(kind)
    for html in (model.to_html(), model.to_html(new), model.to_html(new[:1]), model.to_html(new.drop("y"))):
        assert not re.search(r"\b(nan|(?<!=)None|inf)\b|<b>(?!<)", words(html).replace("it's <b>", ""))
    text = words(model.to_html(new))
    for chart in ("Coverage" if "quantile" in kind else "Actual against predicted", "Lift", "Residuals"):
        assert chart in text
    assert "What moves the answer" in text


def test_a_table_without_labels_says_what_moved_and_since_when(small):
    text = words(small.to_html(months(), by="month"))
    assert "scores have moved (since 4)" in text
    assert "1 of its 3 columns has moved: age (since 4)" in text


def test_a_few_measured_cases_cannot_lead_the_groups():
    frame = pl.DataFrame({"shop": ["few"] * 60 + ["many"] * 300 + ["rest"] * 900})
    frame = frame.with_columns(
        bad=(pl.col("shop") == "few") | ((pl.int_range(1260) % 3 > 0) & (pl.col("shop") == "many"))
    )
    top = C45Classifier().fit(frame, "bad").to_html(frame[57:]).split('id="top"')[1].split("</table>")[0]
    assert re.findall(r"shop = (\w+)", top) == ["many"]


def test_a_rare_events_errors_are_no_headline():
    frame = loans(0).with_columns(status=(pl.col("status") == "bad") & (pl.col("age") < 24))
    assert "Wrong predictions" not in C45Classifier().fit(frame, "status").to_html()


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
