# Short texts, some of them repeated, on the synthetic data/tickets.csv.
question: Do character n-grams spot urgent tickets better than whole words, despite typing errors?
data:
  file: data/tickets.csv
  task: classification
  target: urgent
  positive: yes
  duplicates: same_fold          # a repeated ticket never lies on both sides of a split
  description: A script generated the tickets, so they are synthetic.   # rewrite for your data
  row_noun: ticket
seed: 14
splits: {scheme: kfold, folds: 5, repeats: 2}
metric:
  primary: average_precision
  why: Staff work down a ranked queue, and few tickets are urgent.

candidate:
  name: Character n-grams
  steps: [{tfidf: {analyzer: char_wb, ngram_range: [3, 4]}}, logistic_regression]
  tune: {logistic_regression.C: [1, 10]}
baselines:
  trivial: most_frequent
  strong:
    name: Words
    steps: [tfidf, logistic_regression]
    tune: {logistic_regression.C: [1, 10]}

slices:
  length: {length_of: text, cuts: [55], labels: [short, long]}
error_review: {sample: 30, categories: [typing error, no clue in the text, other]}
success: {min_gain: 0.02, max_slice_drop: 0.02}
accept:                          # a warning's code, and the reason that the supervisor will read
  slices.fails_by_luck: A drop on either length would stop the rollout, so we accept this risk.
