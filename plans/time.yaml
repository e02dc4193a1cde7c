# Always trained on the past and tested on what follows, on the synthetic data/sales.csv.
question: Does the temperature improve daily sales forecasts over the calendar alone?
data:
  file: data/sales.csv
  task: regression
  target: sales
  description: A script generated the sales, so they are synthetic.   # rewrite for your data
  unit: items
  time_noun: day
seed: 13
splits:
  scheme: time
  order_by: date                 # both shops' rows of one day stay together
  folds: 5
  gap: 7                         # days left out before each test part
metric:
  primary: mae
  why: Each unit too many or too few costs about the same.

candidate:
  name: Calendar and temperature
  steps: [tabular, ridge]
  tune: {ridge.alpha: [0.1, 1, 10]}   # the inner folds run forward in time too
baselines:
  trivial: median
  strong:
    name: Calendar alone
    features: [shop, weekday]
    steps: [tabular, ridge]
    tune: {ridge.alpha: [0.1, 1, 10]}

slices:
  shop: {column: shop}
success: {min_gain: 2}
