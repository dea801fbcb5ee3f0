"""What the pictures say, and that it can be read."""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

from c45_polars import C45Classifier, C45RulesClassifier, C50Classifier, ScorecardClassifier
from cards import random_card
from learners import AWKWARD, KINDS, case
from programs import needs
from tables import repeated

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ROOT = Path(__file__).parents[2]
HOSTILE = [
    *AWKWARD,
    "</title><img src=x>",
    "&lt;",
    "\x00",
    "長い名前" * 15,
    "W" * 90,
    "long words " * 12 + "end",
]


def groups(picture):
    """The texts of each node or rule, after its conditions in full."""
    return [
        [part.text for part in group if part.text]
        for group in ElementTree.fromstring(picture).findall("{*}g")
    ]


def size(picture):
    return [int(side) for side in ElementTree.fromstring(picture).get("viewBox").split()[2:]]


def stripes(count):
    """A table that needs a leaf or rule for each value."""
    return pl.DataFrame(
        {"x": [f"value {i:02}" for i in range(count)] * 8, "y": [f"k{i % 4}" for i in range(count)] * 8}
    )


def hostile_models():
    for names in (HOSTILE, HOSTILE[-6:-4], HOSTILE[-3:-1]):
        frame = pl.DataFrame({"</svg><b>\"'\\" * 4: names * 9, "<i>y": names[::-1] * 9})
        for learner in (C45Classifier(), C50Classifier(rules=True), ScorecardClassifier(min_cases=3)):
            yield learner.fit(frame, "<i>y")


def test_a_tree_gives_the_rarer_class_its_rate():
    loans = repeated((95, "a", "good"), (5, "a", "bad"), (8, "b", "good"), (17, "b", "bad"))
    model = C45Classifier().fit(loans, "y")
    assert groups(model.to_svg())[2] == [
        "x = b",
        "68% bad",
        "lift 3.9\N{MULTIPLICATION SIGN}",
        "25 cases (20%)",
        "Leaf 2 \N{RIGHTWARDS ARROW} bad",
    ]
    assert groups(model.to_svg(pos_label="good"))[2][1] == "32% good"
    assert "class_weight" not in model.to_svg()
    balanced = C45Classifier(class_weight="balanced").fit(loans, "y")
    assert groups(balanced.to_svg())[0][1:] == ["50% bad", "18% in training", *groups(model.to_svg())[0][2:]]


@pytest.mark.parametrize("depth", [1, 2, 3, None])
def test_leaves_are_numbered_as_in_the_rules(depth):
    x = np.repeat(np.arange(6), [40, 20, 30, 10, 25, 15])
    model = C45Classifier().fit(pl.DataFrame({"x": x, "y": x % 2}), "y")
    drawn = [" ".join(texts) for texts in groups(model.to_svg(max_depth=depth))]
    leaves = [found.groups() for text in drawn if (found := re.search(r"(\d+) cases .* Leaf (\d+)", text))]
    assert {(float(cases), int(number)) for cases, number in leaves} <= set(
        model.rules()["cases", "rule"].rows()
    )
    assert len(leaves) + sum(map(int, re.findall(r"\+ (\d+) leaves", " ".join(drawn)))) == model.size_ == 6


def test_a_broad_tree_still_fits_a_page():
    picture = C45Classifier().fit(stripes(16), "y").to_svg()
    assert size(picture)[0] <= 900
    assert [texts[1] for texts in groups(picture)[1:]] == [str(number) for number in range(1, 17)]


def test_rules_are_compact_and_end_with_the_default():
    for learner in (C45RulesClassifier(), C50Classifier(rules=True)):
        model = learner.fit(stripes(40).with_columns(y="x"), "y")
        assert model.size_ > 30
        assert f"of {model.size_} rules. The others are not shown" in model.to_svg()
        assert max(size(model.to_svg())) < 1000
        drawn = groups(model.to_svg(max_depth=None))
        assert [texts[0] for texts in drawn] == [*model.rules()["conditions"][:-1], "If no rule is met"]
        assert "none is met" not in model.to_dot().splitlines()[3]


def test_trials_are_named_and_counted():
    model, _ = case(11)
    assert re.findall(r"Trial \d of 4", model.to_svg(max_depth=1)) == [
        f"Trial {trial} of 4" for trial in (1, 2, 3)
    ]
    assert "after trial 3 are not shown" in model.to_svg(max_depth=1)
    assert "Trial 4 of 4" in model.to_svg(max_depth=None)


def test_a_long_list_of_categories_ends_with_a_count():
    frame = stripes(40).with_columns(pl.col("y") < "k2")
    for learner in (C45Classifier, C45RulesClassifier):
        drawn = groups(learner(categorical_split="subset").fit(frame, "y").to_svg())
        assert any(texts[0].count("value") == 20 for texts in drawn)
        picture = learner(categorical_split="subset").fit(frame, "y").to_svg()
        assert "and 15 more}" in " ".join(
            text.text for text in ElementTree.fromstring(picture).iterfind(".//{*}text")
        )


def test_a_cards_bars_are_signed_and_to_scale():
    frame = repeated(
        (90, 1, "no"), (10, 1, "yes"), (60, 2, "no"), (40, 2, "yes"), (50, 3, "no"), (3, 3, "yes")
    )
    model = ScorecardClassifier().fit(frame, "y")
    points = model.rules()["points"][:-1].to_numpy()
    assert len(points) > 1
    reaches = []
    for row in ElementTree.fromstring(model.to_svg()).findall("{*}g")[1:]:
        bar, axis = row.findall("{*}rect")[1], float(row.find("{*}polyline").get("points").split(",")[0])
        reaches.append(2 * (float(bar.get("x")) - axis) + float(bar.get("width")))
    np.testing.assert_allclose(
        np.array(reaches) / max(map(abs, reaches)), points / abs(points).max(), atol=0.01
    )


def test_users_text_stays_text():
    for model in hostile_models():
        picture = ElementTree.fromstring(model.to_svg())
        tags = {element.tag.partition("}")[2] for element in picture.iter()}
        assert tags <= {"svg", "g", "title", "text", "rect", "polyline"}
        assert picture.find("{*}text").text.startswith("<i>y")


def test_the_manuals_picture_is_current():
    model = C45Classifier().fit(ROOT / "examples" / "golf.csv", "play")
    assert (ROOT / "docs" / "golf.svg").read_text("utf-8") == model.to_svg()


@needs("chromium")
def test_no_text_overlaps_or_is_cut_off(browser):
    models = [*hostile_models(), *(case(seed)[0] for seed in range(len(KINDS)))]
    models += [random_card(seed)[0] for seed in range(4)]
    pictures = [m.to_svg(max_depth=2, pos_label=label) for m in models for label in (None, m.classes_[0])]
    with browser.new_page() as page:
        page.set_content("".join(pictures))
        problems = page.evaluate("""() => [...document.querySelectorAll("svg")].flatMap(svg => {
            const box = element => element.getBoundingClientRect(), whole = box(svg);
            const inside = (a, b) =>
                a.left >= b.left && a.right <= b.right && a.top >= b.top && a.bottom <= b.bottom;
            const meet = (a, b) =>
                a.right > b.left && b.right > a.left && a.bottom - 3 > b.top && b.bottom - 3 > a.top;
            const frame = text => text.parentNode.querySelector("g > title + rect");
            const texts = [...svg.querySelectorAll("text")], boxes = texts.map(box);
            return texts.filter((text, i) => !inside(boxes[i], whole)
                    || text.parentNode != svg && frame(text) && !inside(boxes[i], box(frame(text)))
                    || boxes.some((other, j) => i != j && meet(boxes[i], other)))
                .map(text => text.textContent);
        })""")
    assert problems == []
