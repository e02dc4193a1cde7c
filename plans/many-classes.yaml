# Three classes under repeated k-fold, with further baselines and ablations.
question: Does linear discriminant analysis tell wine cultivars apart better than a decision tree?
data: {builtin: wine, task: classification, target: target}   # many classes need no positive
seed: 2
splits: {scheme: kfold, folds: 5, repeats: 3}
metric:
  primary: f1_macro
  why: The three cultivars matter equally, although their counts differ.
  secondary: [accuracy, "recall:class_2"]   # a colon names one class

candidate:
  name: Linear discriminant
  steps: [tabular, lda]
baselines:
  trivial: most_frequent
  strong:
    name: Decision tree
    steps: [tabular, decision_tree]
  others:                                   # compared too, but never part of the verdict
    - {name: Naive Bayes, steps: [tabular, gaussian_nb]}
    - {name: Nearest neighbours, steps: [tabular, knn]}
ablations:                                  # the candidate with one change each
  - {name: Without colour, drop_features: [color_intensity, hue]}
  - {name: Without scaling, drop_step: tabular}

test: {method: half_samples, correction: holm}   # Holm adjusts the further comparisons
success: {min_gain: 0.02}
