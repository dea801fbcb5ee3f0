"""Choose how hard to prune by cross-validation, then print the tree."""

import polars as pl
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV

from c45_polars import C45Classifier

wine = load_wine()
X = pl.DataFrame(wine.data, schema=list(wine.feature_names))
y = pl.Series("cultivar", wine.target_names[wine.target])

search = GridSearchCV(C45Classifier(), {"confidence": [0.05, 0.25, 0.5]}).fit(X, y)
print(search.best_params_, f"accuracy {search.best_score_:.1%}")
print(search.best_estimator_.to_text())
