"""What people are shown of gradient boosting is enough to get its answers."""

import re

import numpy as np
import pytest
from scipy.special import expit, softmax

from c45_polars import GradientBoostedClassifier
from tables import random_table


def table(classes):
    frame = random_table(3, 900)
    return frame.with_columns(y=frame["y"].rank("dense") % classes)


def reached(node, row):
    while "children" in node:
        value = row[node["attribute"]]
        if value is None or value != value:
            side = node["unknown"]
        elif "threshold" in node:
            side = int(value > node["threshold"])
        else:
            side = next(place for place, own in enumerate(node["values"]) if own is None or value in own)
        node = node["children"][side]
    return node


@pytest.mark.parametrize("classes", [2, 3])
def test_the_plain_data_gives_the_probabilities(classes):
    frame = table(classes)
    model = GradientBoostedClassifier(n_estimators=6, learning_rate=0.5).fit(frame, "y")
    data, sums = model.to_dict(), np.zeros((len(frame), classes))
    for label, base in data["base"].items():
        sums[:, label] = base
    for tree in data["trials"]:
        sums[:, tree["label"]] += [reached(tree, row)["value"] for row in frame.to_dicts()]
    np.testing.assert_allclose(softmax(sums, axis=1), model.predict_proba(frame), atol=1e-12)


def test_the_text_gives_the_probability_of_the_rarer_class():
    frame = table(2)
    model = GradientBoostedClassifier(n_estimators=1, learning_rate=1).fit(frame, "y")
    label, base = re.match(r"The log odds of (\d) are (\S+),", model.to_text()).groups()
    values = np.array(re.findall(r": ([-+]\S+) \(", model.to_text()), float)
    assert (frame["y"] == int(label)).mean() <= 0.5 and " or unknown" in model.to_text()
    shown = expit(float(base) + values[model.apply(frame) - 1])
    np.testing.assert_allclose(shown, model.predict_proba(frame)[:, int(label)], atol=2e-3)


@pytest.mark.parametrize("classes", [2, 3])
def test_only_the_first_round_gives_segments(classes):
    frame = table(classes)
    model = GradientBoostedClassifier(n_estimators=5).fit(frame, "y")
    segments = model.evaluate(frame).segments.drop_nulls("training_rate")
    assert segments["trial"].n_unique() == 1 and segments["share"].sum() == pytest.approx(1)
    assert segments["rate"].to_list() == pytest.approx(segments["training_rate"].to_list())
    assert f"of the {model.n_estimators_ * (1 if classes == 2 else 3)} trees" in str(model.describe())
