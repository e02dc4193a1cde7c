# The pages of the site, in the order of its sidebar.
root: index
subtrees:
  - caption: Start
    entries:
      - file: how-to/install
      - file: tutorial
      - file: glossary
  - caption: Kinds of data
    entries:
      - file: how-to/groups-and-time
      - file: how-to/forecast
      - file: how-to/multi-label
      - file: how-to/survival
      - file: how-to/images
      - file: how-to/prompts
  - caption: Bring a model
    entries:
      - file: how-to/notebook
      - file: how-to/own-code
      - file: how-to/pretrained-encoder
      - file: how-to/language-model
      - file: how-to/train-elsewhere
  - caption: Design a study
    entries:
      - file: how-to/several-questions
      - file: how-to/official-split
      - file: how-to/many-datasets
      - file: how-to/register-first
      - file: how-to/sealed-labels
  - caption: After the lock
    entries:
      - file: how-to/change-the-plan
      - file: how-to/recover
      - file: how-to/without-support
      - file: how-to/final-model
      - file: how-to/hand-in
  - caption: Supervisors and examiners
    entries:
      - file: how-to/supervise
      - file: how-to/examine
  - caption: Reference
    entries:
      - file: reference/plan
      - file: reference/commands
      - file: reference/python
      - file: reference/findings
      - file: reference/data
      - file: reference/designs
      - file: reference/hypotheses
      - file: reference/items
      - file: reference/calls
      - file: reference/check
      - file: reference/power
      - file: reference/models
      - file: reference/encoders
      - file: reference/external
      - file: reference/metrics
      - file: reference/statistics
      - file: reference/reports
      - file: reference/chapter
      - file: reference/final-model
      - file: reference/status
      - file: reference/seals
      - file: reference/verification
      - file: reference/formats
      - file: reference/speed
      - file: reference/benchmarks
  - caption: Explanation
    entries:
      - file: explanation/why-register
      - file: explanation/choosing-a-test
      - file: explanation/error-rates
      - file: explanation/trust
      - file: explanation/earlier-looks
  - caption: The project
    entries:
      - file: changelog
      - file: contributing
