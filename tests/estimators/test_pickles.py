import copy
import pickle

import numpy as np
import pytest

from c45_polars import C45Classifier, C50Classifier, load
from saved import ROWS, SAVED, assert_gives_saved_answers


@pytest.mark.quick
@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_released_pickles_give_the_answers_they_gave(path):
    model, from_file = pickle.loads(path.with_suffix(".pickle").read_bytes()), load(path)
    assert_gives_saved_answers(model, path)
    assert (model.get_params(), model.to_text()) == (from_file.get_params(), from_file.to_text())
    assert b"c45_polars.model" not in pickle.dumps(model)


def test_use_adds_nothing_to_a_pickle():
    model = C50Classifier(rules=True).fit(ROWS, "y")
    before = pickle.dumps(model)
    model.explain(ROWS), model.to_sql("t"), model.describe()
    assert pickle.dumps(model) == before


def test_a_copy_keeps_what_was_set_after_fitting():
    model = C45Classifier().fit(ROWS, "y").set_params(min_cases=9)
    model.note = "mine"
    twin = copy.deepcopy(model)
    assert (twin.min_cases, twin.note, repr(twin.describe())) == (9, "mine", repr(model.describe()))
    assert not hasattr(pickle.loads(pickle.dumps(C45Classifier())), "classes_")


def test_skops_needs_to_trust_only_the_estimator():
    from skops import io

    model = C45Classifier().fit(ROWS, "y")
    expected, saved = model.predict_proba(ROWS), io.dumps(model)
    untrusted = io.get_untrusted_types(data=saved)
    assert untrusted == ["c45_polars.estimators.c45.C45Classifier"]
    np.testing.assert_array_equal(io.loads(saved, trusted=untrusted).predict_proba(ROWS), expected)


def test_a_parameter_that_is_newer_than_the_pickle_gets_its_default():
    state = C45Classifier().fit(ROWS, "y").__getstate__()
    del state["laplace"], state["_fitted_parameters"]["laplace"]
    model = C45Classifier.__new__(C45Classifier)
    model.__setstate__(state)
    assert model.get_params() == C45Classifier().get_params()
