"""Boosting, scorecards and the tree for a number are the same to the bit, however the rows are divided."""

import pytest

from streamed_cases import CASES, case, saved
from tables import in_files

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("name", CASES)
def test_the_same_file(name, as_if_large, tmp_path):
    frame, learner, target, weights = case(name)
    as_if_large()
    expected = saved(learner.fit(frame, target, weights))
    assert (
        saved(learner.fit(in_files(frame, tmp_path, row_group_size=400), target, weights, memory_limit="1GB"))
        == expected
    )
