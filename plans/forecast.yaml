# Each day's sales are forecast a week ahead, in two bakeries of the synthetic data/bakeries.csv.
question: Does ridge regression forecast sales a week ahead better than the same day of last week?
data:
  file: data/bakeries.csv
  task: regression
  target: loaves
  exclude: [rain]                # it is not known a week before
  lags: [7, 14, 21]              # adds loaves_lag7 and so on; none may be shorter than the horizon
  description: A script generated the sales, so they are synthetic.   # rewrite for your data
  unit: loaves
  time_noun: day
seed: 13
splits:
  scheme: time
  order_by: day
  series: bakery               # lags and mase go by bakery
  horizon: 7                     # days ahead
  folds: 5
  test_length: 21                # days in each test part
metric:
  primary: mase
  season: 7
  why: It weighs the errors of a large and a small bakery alike.
  secondary: [mae]

candidate:
  name: Ridge on lags
  steps: [tabular, ridge]
  tune: {ridge.alpha: [0.1, 1, 10]}   # the inner folds keep the horizon too
baselines:
  trivial: mean                  # or last_value, which a week ahead equals the strong baseline
  strong:
    name: Same day of last week
    steps: [seasonal_naive]

slices:
  bakery: {column: bakery}
success: {min_gain: 0.05}
