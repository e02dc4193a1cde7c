# A study for speed.py. Give it bank.csv of the UCI Bank Marketing data with --data.
question: Does weighting by distance help nearest neighbours to rank likely subscribers?
data: {file: bank.csv, task: classification, target: y, positive: yes, exclude: [duration]}
seed: 7
splits: {scheme: kfold, folds: 5, repeats: 5}
metric: {primary: average_precision, why: Subscribers are the rare class.}
candidate:
  name: Weighted neighbours
  steps: [tabular, {knn: {weights: distance}}]
  tune: {knn.n_neighbors: [3, 5, 9, 15, 21, 31, 51]}
baselines:
  trivial: most_frequent
  strong:
    name: Nearest neighbours
    steps: [tabular, knn]
    tune: {knn.n_neighbors: [3, 5, 9, 15, 21, 31, 51]}
selection: {inner_folds: 3}
test: {method: corrected_t}
success: {min_gain: 0.01}
