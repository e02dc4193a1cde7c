# A study for speed.py. Give it bank.csv of the UCI Bank Marketing data with --data.
question: Does LightGBM rank likely subscribers better than XGBoost?
data: {file: bank.csv, task: classification, target: y, positive: yes, exclude: [duration]}
seed: 7
splits: {scheme: kfold, folds: 5, repeats: 2}
metric: {primary: average_precision, why: Subscribers are the rare class.}
candidate:
  name: LightGBM
  steps: [tabular, lightgbm]
  tune:
    lightgbm.n_estimators: [100, 200, 300, 400]
    lightgbm.learning_rate: [0.03, 0.1]
baselines:
  trivial: most_frequent
  strong:
    name: XGBoost
    steps: [tabular, xgboost]
    tune:
      xgboost.n_estimators: [100, 200, 300, 400]
      xgboost.learning_rate: [0.03, 0.1]
selection: {inner_folds: 3}
test: {method: corrected_t}
success: {min_gain: 0.01}
