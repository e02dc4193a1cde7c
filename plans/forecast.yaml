# Each day's sales are forecast a week ahead, in two shops of the synthetic data/sales.csv.
question: Does ridge regression forecast sales a week ahead better than the same day of last week?
data:
  file: data/sales.csv
  task: regression
  target: sales
  exclude: [temperature]         # it is not known a week before
  lags: [7, 14, 21]              # adds sales_lag7 and so on; none may be shorter than the horizon
  description: A script generated the sales, so they are synthetic.   # rewrite for your data
  unit: items
  time_noun: day
seed: 13
splits:
  scheme: time
  order_by: date
  series: shop                 # lags and mase go by shop
  horizon: 7                     # days ahead
  folds: 5
  test_length: 21                # days in each test part
metric:
  primary: mase
  season: 7
  why: It weighs the errors of a large and a small shop alike.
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
  shop: {column: shop}
success: {min_gain: 0.05}
