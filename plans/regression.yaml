# Regression with a random search, and a claim of non-inferiority.
question: Does a lasso on four measurements predict diabetes progression about as well as ridge on all ten?
data: {builtin: diabetes, task: regression, target: target}
seed: 3
splits: {scheme: kfold, folds: 5, repeats: 2}
metric:
  primary: mae
  why: An error of ten points is twice as bad as one of five.
  secondary: [rmse, r2]

candidate:
  name: Lasso on four
  features: [bmi, bp, s3, s5]                # a model may see fewer features than the data has
  steps: [tabular, lasso]
  tune: {lasso.alpha: {log_uniform: [0.01, 10]}}
  search: {budget: 4}                        # the draws are seeded, and kept in the lock
baselines:
  trivial: median                            # the best constant under MAE
  strong:
    name: Ridge on ten
    steps: [tabular, ridge]
    tune: {ridge.alpha: {log_uniform: [0.1, 100]}}
    search: {budget: 4}

success:
  claim: non_inferiority
  margin: 4                                  # in the target's units: this much worse is tolerable
