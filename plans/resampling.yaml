# Oversampling a rare class. It needs: pip install "evalplan[resampling]"
question: Does SMOTE find a rare class better than a tuned threshold alone?
data:
  generate:
    make_classification: {n_samples: 2000, n_features: 8, n_informative: 4, n_redundant: 0, weights: [0.92]}
  task: classification
  target: target
  positive: 1
seed: 8
splits: {scheme: kfold, folds: 5, repeats: 2}
metric:
  primary: f1
  why: One row in twelve is positive, and both misses and false alarms count.
  secondary: [average_precision]

candidate:
  name: SMOTE
  steps: [tabular, smote, logistic_regression]   # only training rows are ever resampled
baselines:
  trivial: stratified
  strong:
    name: No resampling
    steps: [tabular, logistic_regression]
selection: {threshold: tuned}    # without it, SMOTE would win merely by moving the threshold

success: {min_gain: 0.02}
