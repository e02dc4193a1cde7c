# Five repeats of two folds, with the F-test that goes with them.
question: Does an RBF kernel read handwritten digits better than a linear classifier?
data: {builtin: digits, task: classification, target: target}
seed: 4
splits: {scheme: 5x2}                        # each model trains on only half of the rows
metric:
  primary: accuracy
  why: The ten digits are about equally common, and every mistake costs the same.

candidate:
  name: RBF SVM
  steps: [svm]                               # all features are pixels on one scale
baselines:
  trivial: most_frequent
  strong:
    name: Ridge classifier
    steps: [ridge]

test: {method: 5x2cv_f}                      # as published; the default half_samples errs less
error_review: {sample: 30, categories: [ambiguous digit, wrong label, other]}
success: {min_gain: 0.01}
