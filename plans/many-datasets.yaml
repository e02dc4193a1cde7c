# One method against another across data sets, on generated data. Each set counts once.
question: Does an RBF kernel beat logistic regression across problems?
data: {task: classification, target: target}   # what all the sets share
datasets:   # the keys of `data` in which each set differs; the test needs at least six sets
  moons: {generate: {make_moons: {n_samples: 240, noise: 0.2}}, positive: 1}
  rings: {generate: {make_circles: {n_samples: 260, noise: 0.15, factor: 0.6}}, positive: 1}
  sphere: {generate: {make_hastie_10_2: {n_samples: 280}}, positive: 1}
  shells: {generate: {make_gaussian_quantiles: {n_samples: 300, n_features: 3}}}
  clusters:
    generate: {make_classification: {n_samples: 320, n_features: 5, n_informative: 5, n_redundant: 0}}
    positive: 1
  three-classes:
    generate: {make_classification: {n_samples: 340, n_features: 6, n_informative: 4, n_classes: 3}}
  four-classes:
    generate: {make_classification: {n_samples: 360, n_features: 7, n_informative: 5, n_classes: 4}}
seed: 24
splits: {scheme: kfold, folds: 5}              # within each set
metric:
  primary: balanced_accuracy
  why: It has no units, so its gains can be compared between data sets.

candidate:
  name: RBF SVM
  steps: [tabular, svm]
baselines:
  trivial: most_frequent
  strong:
    name: Logistic regression
    steps: [tabular, logistic_regression]

test: {method: permutation}                    # over the sets' mean gains
success: {min_gain: 0.02}
