# The study that `planner demo` locks, approves and runs. Its data ships in scikit-learn.
question: Does logistic regression recognise malignant breast tumours better than a decision tree?
people: {student: The student, supervisor: The supervisor}   # a named supervisor must approve

data:
  builtin: breast_cancer
  task: classification
  target: target
  positive: malignant
  name: Breast Cancer Wisconsin (Diagnostic)

seed: 7
splits:
  scheme: kfold
  folds: 5
  repeats: 5
  development: 0.15            # set aside for `planner explore`; the run never uses these rows

metric:
  primary: f1
  why: A missed malignant tumour and a needless operation both harm the patient.
  secondary: [recall, precision, roc_auc]

candidate:
  name: Logistic regression
  steps: [tabular, {logistic_regression: {max_iter: 1000}}]
  tune: {logistic_regression.C: [0.1, 1, 10]}
baselines:
  trivial: stratified          # guesses each class as often as it occurs
  strong:
    name: Decision tree
    steps: [tabular, decision_tree]
    tune: {decision_tree.max_depth: [2, 4, 8]}   # as many settings as the candidate

test: {method: half_samples, alpha: 0.05}
slices:
  tumour size: {column: mean radius, cuts: [15], labels: [small, large]}
error_review: {sample: 20, categories: [borderline measurements, unusual case, other]}

success:
  min_gain: 0.02               # two F1 points over the tree
  max_slice_drop: 0.02
  slices_judged_by: harm_shown # the slices are too small to be judged by their estimates
