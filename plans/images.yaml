# A folder of images with one sub-folder for each class, here drawn shapes.
#   python plans/data/generate.py shapes
question: Does an RBF kernel tell shapes apart better than a linear model on the same pixels?
data:
  folder: data/shapes            # it gives the columns `file` and `label`
  task: classification
  target: label
  description: A script generated the images, so they are synthetic.   # rewrite for your data
seed: 26
splits:
  scheme: kfold
  folds: 5
  repeats: 2
  # group: {column: file, pattern: 'patient\d+'}   # where one subject has several images
metric:
  primary: accuracy
  why: The three shapes are equally common.

candidate:
  name: RBF SVM
  steps: [{pixels: {size: 12, grey: true}}, {svm: {C: 10}}]
  # For photographs, start from a pretrained model. It needs the extra `pretrained`:
  # steps: [{embed: {model: facebook/dinov2-small}}, {logistic_regression: {max_iter: 1000}}]
baselines:
  trivial: most_frequent
  strong:
    name: Logistic regression
    steps: [{pixels: {size: 12, grey: true}}, {logistic_regression: {max_iter: 1000}}]

error_review: {sample: 12, categories: [small shape, faint shape, other]}   # shown as thumbnails
success: {min_gain: 0.05}
