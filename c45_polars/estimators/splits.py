"""The working at the root of a tree."""

from typing import Any, cast

import polars as pl

from c45_polars.data.class_examples import read_classes
from c45_polars.data.examples import open_training_table
from c45_polars.data.target import with_declared_weights
from c45_polars.estimators.c45 import C45Classifier
from c45_polars.learn.c45 import TreeLearner
from c45_polars.learn.tree.root_report import root_report


def split_report(X: Any, y: Any, **parameters: Any) -> pl.DataFrame:
    """Show how each attribute scores at the root of a tree, and why it lost.

    Parameters
    ----------
    X : table
        Of any kind that `C45Classifier.fit` takes.
    y : str or array-like
        The name of the column of labels in `X`, or the labels.
    **parameters
        Those of `C45Classifier`.

    Returns
    -------
    polars.DataFrame
        Each attribute's gain, split information, gain ratio and threshold, whether it was chosen, and
        the reason. The chosen test is the one grown; pruning may remove it.

    Examples
    --------
    >>> import polars as pl
    >>> from c45_polars import split_report
    >>> days = pl.DataFrame({"rain": [0, 1, 2, 7, 8, 9], "play": ["yes"] * 3 + ["no"] * 3})
    >>> split_report(days, "play", threshold_penalty=False).select("attribute", "gain", "chosen").rows()
    [('rain', 1.0, True)]
    """
    learner = cast("TreeLearner", C45Classifier(**parameters)._learner())
    source = open_training_table(X, learner.options)
    source, weights = with_declared_weights(source, y, None, learner.options.ignore)
    with learner.prepared(read_classes(source, y, weights, learner.options)) as (table, workers):
        return root_report(table, learner.spec, workers)
