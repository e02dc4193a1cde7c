# A candidate trained elsewhere, on the synthetic data/sensors.csv. Its status is `unverified`.
#   planner lock plans/external.yaml
#   planner folds plans/external.yaml --out export
#   python plans/train_elsewhere.py export
#   planner submit plans/external.yaml export/scores.csv --model candidate
#   planner run plans/external.yaml
question: Does a small neural network rank failing machines better than logistic regression?
data: {file: data/sensors.csv, task: classification, target: failed, positive: yes}
seed: 10
splits: {scheme: holdout, test_size: 0.3}
metric:
  primary: roc_auc
  why: Technicians work down a ranked list, and failures are common.

candidate:
  name: Neural network
  external: true
  description: One hidden layer of 8 units on standardised features, with no search.
baselines:
  trivial: most_frequent
  strong:
    name: Logistic regression
    steps: [tabular, logistic_regression]

test: {method: delong}
success: {min_gain: 0.02}
