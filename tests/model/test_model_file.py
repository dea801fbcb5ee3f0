import copy
import json
import os
import tracemalloc

import numpy as np
import polars as pl
import pytest

from amounts import fitted
from c45_polars import C45Classifier, load
from saved import ROWS, SAVED, answers_of, assert_gives_saved_answers
from tables import textbook


@pytest.mark.quick
@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_released_files_give_the_answers_they_gave(path):
    assert_gives_saved_answers(load(path), path)


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_released_files_are_saved_again_whole(path, tmp_path):
    model = load(path)
    model.save(tmp_path / "m.json")
    again = load(tmp_path / "m.json")
    assert (again.to_text(), again.get_params()) == (model.to_text(), model.get_params())
    assert str(again.describe()) == str(model.describe())
    np.testing.assert_array_equal(answers_of(again), answers_of(model))


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def edited_models(path, tmp_path):
    """Those of 300 edits that are not refused, each with whether a member was edited."""
    content, rng = json.loads(path.read_text()), np.random.default_rng(0)
    by_shape = {}
    for place in list(places(content))[1:]:
        by_shape.setdefault(tuple(key for key in place if isinstance(key, str)), []).append(place)
    values = [
        None,
        -1,
        0,
        1,
        2,
        7,
        2**31,
        10**400,
        0.5,
        float("nan"),
        "inf",
        "cut",
        "each",
        "groups",
        [],
        {},
        True,
        ...,
    ]
    shapes, refused = list(by_shape.values()), 0
    for _ in range(300):
        shape = shapes[rng.integers(len(shapes))]
        *way, last = shape[rng.integers(len(shape))]
        holder = edited = copy.deepcopy(content)
        for key in way:
            holder = holder[key]
        holder[last] = values[rng.integers(len(values))]
        if holder[last] is ...:
            del holder[last]
        (tmp_path / "m.json").write_text(json.dumps(edited))
        try:
            model = load(tmp_path / "m.json")
        except ValueError as error:
            assert "m.json" in str(error)
            refused += 1
            continue
        assert model.to_text()
        yield model, way[:1] == ["members"]
    assert refused > 200


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("path", "saved_again"),
    # An old file that is saved again has today's format, but none of them is a sum of gradient trees.
    [(path, again) for path in SAVED if path.stem < "v3" for again in (False, True)]
    + [(path, False) for path in SAVED if path.stem.startswith("v3-gradient")],
    ids=lambda own: getattr(own, "stem", None),
)
def test_an_edited_file_is_refused_or_is_a_sound_model(path, saved_again, tmp_path):
    if saved_again:
        load(path).save(path := tmp_path / "new.json")
    for model, is_member in edited_models(path, tmp_path):
        if is_member:
            np.testing.assert_allclose(model.predict_proba(ROWS).sum(axis=1), 1)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", ["tree squared", "tree poisson", "card poisson", "boosted quantile"])
def test_an_edited_regressor_is_refused_or_is_sound(kind, tmp_path):
    model, rows = fitted(kind)
    model.save(path := tmp_path / "new.json")
    for edited, is_member in edited_models(path, tmp_path):
        if is_member:
            assert not np.isnan(edited.predict(rows)).any()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "damaged"),
        ("[" * 100_000, "damaged"),
        (SAVED[0].read_text()[:300], "damaged"),
        ('{"a": 1}', "not a c45-polars model"),
        ('{"format": "c45-polars", "version": 99}', "version 99.*upgrade"),
    ],
    ids=["empty", "deep", "cut", "other", "newer"],
)
def test_files_that_are_not_models(text, message, tmp_path):
    (tmp_path / "m.json").write_text(text)
    with pytest.raises(ValueError, match=message):
        load(tmp_path / "m.json")


def test_a_failed_write_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "m.json").write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match=r"cannot write .*m\.json: No space"):
        C45Classifier().fit(textbook("weather"), "play").save(tmp_path / "m.json")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("m.json", "old")]


def test_memory_follows_the_cases_and_not_the_leaves_times_the_classes(tmp_path):
    leaves, classes = 20_000, 2000
    table = pl.DataFrame({"x": ["a", "a", "b", "b"], "y": [0, 0, 1, 1]})
    C45Classifier(laplace=True).fit(table, "y").save(tmp_path / "m.json")
    content = json.loads((tmp_path / "m.json").read_text())
    content["task"]["target"]["categories"] = list(range(classes))
    content["task"] |= {"class_weights": [10] * classes, "class_rows": None}
    content["combination"]["base"] = [0] * classes
    content["attributes"][0]["categories"] = [f"v{code}" for code in range(leaves)]
    content["members"][0] |= {
        "test": ["each"] + ["leaf"] * leaves,
        "attribute": [0] + [-1] * leaves,
        "parent": [-1] + [0] * leaves,
        "outcome": list(range(leaves + 1)),
        "counts": {
            "row": [0] * classes + list(range(1, leaves + 1)),
            "class": list(range(classes)) * 11,
            "weight": [10] * classes + [1] * leaves,
        },
        "outputs": {"weights": None, "smoothing": [1] * classes},
    }
    (tmp_path / "m.json").write_text(json.dumps(content))
    tracemalloc.start()
    model = load(tmp_path / "m.json")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < leaves * classes  # an eighth of a dense table
    chances = model.predict_proba(pl.DataFrame({"x": ["v2007"]}))[0]
    np.testing.assert_allclose(chances, np.where(np.arange(classes) == 7, 2, 1) / 2001)
