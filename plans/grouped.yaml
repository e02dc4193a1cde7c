# Several rows for each patient, on the synthetic data/visits.csv.
question: Does a blood marker improve the detection of a flare-up in new patients?
data:
  file: data/visits.csv
  task: classification
  target: flare
  positive: yes
  missing: [NA]
  description: A script generated the visits, so they are synthetic.   # rewrite for your data
  row_noun: visit
  group_noun: patient
seed: 12
splits:
  scheme: kfold
  folds: 5
  repeats: 5
  group: {column: visit, pattern: 'P\d+'}   # P017-3 is the third visit of patient P017
metric:
  primary: roc_auc
  why: The clinic has not settled on a threshold, and flare-ups are common.

candidate:
  name: With the marker
  steps: [tabular, logistic_regression]
baselines:
  trivial: most_frequent
  strong:
    name: Without the marker
    features: [age, sex, pain]
    steps: [tabular, logistic_regression]

test: {method: half_samples}                # the default, which keeps its level on groups
slices:
  sex: {column: sex}
success: {min_gain: 0.02}
