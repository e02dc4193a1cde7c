# One training part and one test part, for a model that can be trained only once.
question: Do nearest neighbours separate two curved classes better than a straight line?
data:
  generate: {make_moons: {n_samples: 2000, noise: 0.3}}   # seeded by the plan
  task: classification
  target: target
  positive: 1
seed: 5
splits: {scheme: holdout, test_size: 0.3}
metric:
  primary: accuracy
  why: The classes are even, and both errors cost the same.

candidate:
  name: Nearest neighbours
  steps: [{knn: {n_neighbors: 15}}]
baselines:
  trivial: most_frequent
  strong:
    name: Logistic regression
    steps: [logistic_regression]

test: {method: mcnemar}          # it compares these two fitted models, not the two methods
success:
  min_gain: 0.02
  gain_judged_by: lower_bound    # the whole interval has to clear min_gain
