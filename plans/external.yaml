# A candidate trained elsewhere, on the synthetic data/sensors.csv. Its status is `unverified`.
#   planner lock plans/external.yaml
#   planner folds plans/external.yaml --out export
#   python plans/train_elsewhere.py export
#   planner submit plans/external.yaml export/scores.csv --model candidate
#   planner run plans/external.yaml
question: Does a small neural network rank failing machines better than logistic regression?
data:
  file: data/sensors.csv
  task: classification
  target: failed
  positive: yes
  description: A script generated the readings, so they are synthetic.   # rewrite for your data
seed: 10
splits: {scheme: holdout, test_size: 0.3}
metric:
  primary: roc_auc
  why: Technicians work down a ranked list, and failures are common.

candidate:
  name: Neural network
  external: true
  description: One hidden layer of 8 units on standardised features, with no search.
  seeds: [1, 2, 3, 4, 5]   # training is random, so the network is trained once with each
baselines:
  trivial: most_frequent
  strong:
    name: Logistic regression
    steps: [tabular, logistic_regression]

success: {min_gain: 0.02}
