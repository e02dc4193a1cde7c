# A keeper holds the test labels until the predictions are fixed. To try it, play both parts:
#   python plans/data/generate.py members
#   planner seal plans/data/members.csv --target left --out plans/data/sealed
#   planner lock plans/sealed-labels.yaml
#   planner run plans/sealed-labels.yaml
#   planner packet plans/sealed-labels.yaml --out request.packet
#   planner keygen keeper
#   planner release request.packet --labels plans/data/sealed/keeper/labels.json --key keeper --out labels.release
#   planner unseal plans/sealed-labels.yaml labels.release
question: Do recent visits predict who leaves a gym better than the contract alone?
data:
  file: data/sealed/student/data.csv     # every row, with no target on the test rows
  seal: data/sealed/student/seal.json    # the keeper's commitment to those labels
  task: classification
  target: left
  positive: yes
  description: A script generated the members, so they are synthetic.   # rewrite for your data
  row_noun: member
seed: 28
splits: {scheme: given, column: split}   # as it was sealed
metric:
  primary: roc_auc
  why: Staff call members in the order of their risk.

candidate:
  name: Contract and visits
  steps: [tabular, logistic_regression]
baselines:
  trivial: most_frequent
  strong:
    name: Contract alone
    features: [months, fee]
    steps: [tabular, logistic_regression]

test: {method: delong}
success: {min_gain: 0.05}
