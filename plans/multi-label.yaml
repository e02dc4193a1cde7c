# Several topics for each article, or none, on the synthetic data/articles.csv.
#   python plans/data/generate.py articles
question: Does weighting the rare topics help to tag articles?
data:
  file: data/articles.csv
  task: multilabel
  target: topics                 # or 0/1 columns, as in [sport, health, money]
  tag_separator: "|"             # lists such as ["sport", "health"] need none
  description: A script generated the articles, so they are synthetic.   # rewrite for your data
  row_noun: article
seed: 21
splits: {scheme: kfold, folds: 5, repeats: 2}
metric:
  primary: f1_macro              # f1_micro lets the common topics count for more
  why: Readers of a rare topic matter as much as those of a common one.
  secondary: [f1_micro, hamming_loss]

candidate:                       # the last step is fitted once for each topic
  name: Weighted topics
  steps: [tfidf, {logistic_regression: {class_weight: balanced}}]
  tune: {logistic_regression.C: [1, 10]}
baselines:
  trivial: always_positive       # every topic for every article
  strong:
    name: Unweighted topics
    steps: [tfidf, logistic_regression]
    tune: {logistic_regression.C: [10, 100]}

success: {min_gain: 0.02}
accept:
  target.untagged_rows: Editors read every article, so an empty cell means that no topic applies.
