# Two systems have translated the same sentences, and nothing is trained. All texts are synthetic.
# BLEU needs the extra `items`.
#   python plans/data/generate.py translations
question: Does the system that sees the whole document reach a higher BLEU?
data:
  file: data/translations/sentences.csv
  task: items
  id: id
  target: reference              # no system is given this column
  description: A script generated the texts, so they are synthetic.   # rewrite for your data
  row_noun: sentence
  group_noun: document
seed: 28
splits: {group: document}        # the sentences of one document are resampled together
metric:
  primary: bleu
  why: Earlier work on this test set reports it.
  secondary: [chrf]

# Outputs that exist before the lock make the status `unverified`. For `confirmatory`, give the
# candidate as a function that the run calls, as in `call: systems.py:translate`.
candidate:
  name: Document-level
  outputs: data/translations/document-level.txt   # a line for each item
baselines:
  strong:
    name: Sentence-level
    outputs: data/translations/sentence-level.txt

slices:
  length: {length_of: source, cuts: [50]}
error_review: {sample: 20, categories: [wrong word, missing word, other]}
success: {min_gain: 1}
