# A frozen pretrained model turns texts into vectors. It needs the extra `pretrained`.
#   python plans/data/generate.py reviews
question: Do sentence embeddings recognise a complaint better than word counts?
data:
  file: data/reviews.csv
  task: classification
  target: complaint
  positive: yes
  description: A script generated the reviews, so they are synthetic.   # rewrite for your data
  row_noun: review
seed: 25
splits: {scheme: kfold, folds: 5, repeats: 2}
metric:
  primary: accuracy
  why: Complaints are half of the reviews, and both errors cost the same.

candidate:
  name: MiniLM embeddings
  steps:
    # `check` downloads the model, and the lock pins its files. Each text is encoded once.
    - embed: {model: sentence-transformers/all-MiniLM-L6-v2}
    - logistic_regression
  tune: {logistic_regression.C: [0.1, 1, 10]}
baselines:
  trivial: most_frequent
  strong:
    name: Word TF-IDF
    steps: [tfidf, logistic_regression]
    tune: {logistic_regression.C: [0.1, 1, 10]}

success: {min_gain: 0.03}
