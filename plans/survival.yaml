# A time to an event, with censored rows, on the synthetic data/follow_up.csv.
# It needs the extra `survival`.
#   python plans/data/generate.py follow_up
question: Do tumour findings improve the ranking of relapse over age and therapy alone?
data:
  file: data/follow_up.csv
  task: survival
  target: months        # until the relapse, or until the patient was last seen
  event: relapsed
  positive: yes         # the value for a relapse that was seen; all other rows are censored
  description: A script generated the patients, so they are synthetic.   # rewrite for your data
  row_noun: patient
  unit: months
seed: 4
splits: {scheme: kfold, folds: 5, repeats: 2}
metric:
  primary: c_index      # Uno's C and the integrated Brier score are reported beside it
  why: Patients are ranked by risk, to decide who is seen again first.

candidate:
  name: With the tumour
  steps: [tabular, cox]
baselines:
  trivial: constant
  strong:
    name: Age and therapy
    features: [age, therapy]
    steps: [tabular, cox]

success: {min_gain: 0.02}
