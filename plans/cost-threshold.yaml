# A 70/15/15 holdout, unequal costs of errors, and a threshold chosen to keep the cost low.
question: Does quadratic discriminant analysis lower the cost of screening over a linear model?
data:
  generate:
    make_classification: {n_samples: 6000, n_features: 8, n_informative: 5, n_redundant: 0, weights: [0.9]}
  task: classification
  target: target
  positive: 1
seed: 6
splits:
  scheme: holdout
  test_size: 0.15
  validation_size: 0.15          # settings and threshold are chosen here, never on the test part
metric:
  primary: expected_cost
  why: A missed case costs ten times as much as a false alarm.
  costs: {false_positive: 1, false_negative: 10}
  secondary: [recall, precision]

candidate:
  name: Quadratic discriminant
  steps: [tabular, qda]
  tune: {qda.reg_param: [0.0, 0.1, 0.5]}
baselines:
  trivial: always_positive       # flagging everyone is the obvious rival under these costs
  strong:
    name: Logistic regression
    steps: [tabular, logistic_regression]
    tune: {logistic_regression.C: [0.01, 0.1, 1]}
selection: {threshold: cost}     # for both models alike

test: {method: bootstrap}
success: {min_gain: 0.05}        # cost saved for each row
