# A candidate written in Python. The lock keeps a copy of models.py, and the run uses that copy.
question: Does averaging a linear model with nearest neighbours beat the linear model alone?
data:
  generate: {make_friedman1: {n_samples: 600, n_features: 5, noise: 1.0}}
  task: regression
  target: target
seed: 9
splits: {scheme: kfold, folds: 5, repeats: 2}
metric:
  primary: rmse
  why: Large errors matter more than small ones.

candidate:
  name: Blend
  code: models.py:build
  tune: {blend.local.n_neighbors: [3, 10, 30]}   # a path to a parameter of the estimator
baselines:
  trivial: mean
  strong:
    name: Ridge
    steps: [tabular, ridge]
    tune: {ridge.alpha: [0.1, 1, 10]}

success: {min_gain: 0.1}
