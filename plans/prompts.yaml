# Two prompts have answered the same items, and nothing is trained. The answers are synthetic.
#   python plans/data/generate.py answers
question: Does the few-shot prompt label sentiment more accurately than the zero-shot prompt?
data:
  file: data/answers.csv
  task: classification
  target: sentiment              # the right answer
  exclude: [item]
  description: A script generated the items and the answers, so they are synthetic.   # rewrite for your data
seed: 27
splits: {scheme: all_test}       # every row is a test item
metric:
  primary: accuracy
  why: The three classes are about even, and every mistake costs the same.

# The tool cannot see how the answers were made, so the status is `unverified`. To register the
# plan before you ask the model, lock it with `data.pending`, and `planner bind` the answers later.
candidate:
  name: Few-shot
  column: few_shot
  invalid: wrong                 # an answer that is empty or no class counts as an error
  files: [prompts/few-shot.txt]  # the lock keeps a copy, so a later edit is a deviation
baselines:
  trivial: most_frequent
  strong:
    name: Zero-shot
    column: zero_shot
    invalid: wrong
    files: [prompts/zero-shot.txt]

test: {method: mcnemar}
success: {min_gain: 0.05}
accept:                          # a warning's code, and the reason that the supervisor will read
  model.invalid_answers: They are refusals to answer, and no other spelling of a class.
