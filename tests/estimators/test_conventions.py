"""What users of scikit-learn expect to be able to do."""

import pickle
from importlib.metadata import version

import numpy as np
import pytest
from sklearn.base import clone

from c45_polars import C45ForestClassifier, C50Classifier, load
from tables import textbook

WEATHER = textbook("weather")


class Tagged(C50Classifier):
    def __init__(self, tag="a", max_depth=None):
        super().__init__(max_depth=max_depth, min_cases=1)
        self.tag = tag


def test_a_subclass_with_its_own_parameter(tmp_path):
    model = clone(Tagged(tag="b", max_depth=2)).fit(WEATHER, "play")
    expected = C50Classifier(max_depth=2, min_cases=1).fit(WEATHER, "play")
    model.save(tmp_path / "m.json")
    assert load(tmp_path / "m.json").get_params() == expected.get_params()
    for twin in (model, pickle.loads(pickle.dumps(model)), model.with_cutoff("no", 0.5)):
        assert (twin.tag, twin.rules().rows()) == ("b", expected.rules().rows())
    assert "Tagged(min_cases=1, max_depth=2)" in str(model.describe())


@pytest.mark.parametrize("generator", [np.random.RandomState, np.random.default_rng])
def test_a_generator_for_a_seed(generator, tmp_path):
    forest = C45ForestClassifier(n_estimators=3, random_state=generator(0))
    first = forest.fit(WEATHER, "play").to_text()
    forest.save(tmp_path / "m.json")
    assert clone(load(tmp_path / "m.json")).fit(WEATHER, "play").to_text() == first
    assert forest.fit(WEATHER, "play").to_text() != first
    assert forest.set_params(random_state=generator(0)).fit(WEATHER, "play").to_text() == first


def test_the_command_gives_its_version(c45):
    assert c45("--version") == (0, f"c45 {version('c45-polars')}\n", "")
