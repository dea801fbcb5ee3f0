"""The register of learners: each one's name in the command and the model file, and its estimator."""

ESTIMATORS = {
    "c45": "c45.C45Classifier",
    "rules": "c45.C45RulesClassifier",
    "c50": "c50.C50Classifier",
    "id3": "id3.ID3Classifier",
    "scorecard": "scorecard.ScorecardClassifier",
    "forest": "forest.C45ForestClassifier",
    "gradient": "gradient.GradientBoostedClassifier",
    "regression-tree": "tree_regressor.TreeRegressor",
    "regression-scorecard": "scorecard.ScorecardRegressor",
    "regression-gradient": "gradient.GradientBoostedRegressor",
}
