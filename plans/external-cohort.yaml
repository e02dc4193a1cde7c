# Trained in some hospitals and tested in others, on synthetic data.
#   python plans/data/generate.py hospitals
question: Does lactate improve the prediction of a transfer to intensive care in other hospitals?
data:
  file: data/hospitals.csv
  task: classification
  target: transferred
  positive: yes
  description: A script generated the patients, so they are synthetic.   # rewrite for your data
  row_noun: patient
seed: 22
splits:
  scheme: given
  column: hospital               # it is no feature
  train: [north, south]          # settings are chosen on inner folds of these rows alone
  test: [east, west]             # the external cohort, which `planner explore` never uses
metric:
  primary: roc_auc
  why: Wards rank patients by risk, and each hospital sets a threshold of its own.
  secondary: [brier]             # calibration is often the first thing to fail at a new site

candidate:
  name: With lactate
  steps: [tabular, logistic_regression]
  tune: {logistic_regression.C: [0.1, 1, 10]}
baselines:
  trivial: prior
  strong:
    name: Age and pulse
    features: [age, pulse]
    steps: [tabular, logistic_regression]
    tune: {logistic_regression.C: [0.1, 1, 10]}

test: {method: delong}           # it speaks of these two hospitals, not of hospitals in general
success: {min_gain: 0.03}
