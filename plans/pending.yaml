# Locked before its data exists. To try it, let the generator play the data's arrival:
#   planner lock plans/pending.yaml
#   python plans/data/generate.py survey
#   planner bind plans/pending.yaml
#   planner run plans/pending.yaml
question: Does a first-term survey predict who leaves a course better than grades alone?
data:
  file: data/survey.csv
  pending:                       # `bind` holds the file against what is promised here
    min_rows: 400
    columns: [grade, belonging, hours_employed, left]
    prevalence: [0.1, 0.4]
  task: classification
  target: left
  positive: yes
  description: A script generated the answers, so they are synthetic.   # rewrite for your data
  row_noun: student
seed: 11
splits: {scheme: kfold, folds: 5, repeats: 5}
metric:
  primary: average_precision
  why: Tutors can contact only the students at the top of the list.

candidate:
  name: Grades and survey
  steps: [tabular, logistic_regression]
baselines:
  trivial: most_frequent
  strong:
    name: Grades alone
    features: [grade]
    steps: [tabular, logistic_regression]

success: {min_gain: 0.03}
