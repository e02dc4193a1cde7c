# A benchmark that comes with its own training, validation and test parts, on synthetic data.
#   python plans/data/generate.py benchmark
question: Do nearest neighbours beat logistic regression on the benchmark's test set?
data:
  files:                         # the validation file is optional
    train: data/benchmark/train.csv
    validation: data/benchmark/validation.csv
    test: data/benchmark/test.csv
  task: classification
  target: label
  description: A script generated the data, so they are synthetic.   # rewrite for your data
seed: 23
splits:                          # if one file holds all the parts, name their `column` here
  scheme: given                  # `planner explore` tries ideas without the test part
metric:
  primary: accuracy
  why: Published results on this benchmark report accuracy.
  secondary: [f1_macro]

candidate:                       # tuned on the validation part, then refitted on both parts
  name: Nearest neighbours
  steps: [tabular, knn]
  tune: {knn.n_neighbors: [5, 15, 45]}
baselines:
  trivial: most_frequent
  strong:
    name: Logistic regression
    steps: [tabular, logistic_regression]
    tune: {logistic_regression.C: [0.1, 1, 10]}

test: {method: mcnemar}          # it compares these two fitted models, not the two methods
success: {min_gain: 0.03}
