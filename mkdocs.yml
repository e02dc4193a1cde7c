site_name: evalplan
site_description: Pre-register a machine-learning evaluation, run it from the lock, and report every deviation.
site_dir: dist/site
strict: true
use_directory_urls: false

theme:
  name: material
  # The site loads nothing from another host.
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.tabs, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}
extra_css: [site.css]

plugins:
  # Split at dots too, so that min_gain finds success.min_gain.
  - search: {separator: '[\s\-.,:/()\[\]{}]+'}

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Start:
      - index.md
      - Install: how-to/install.md
      - Tutorial: tutorial.md
      - glossary.md
  - How to:
      - Design a study:
          - how-to/groups-and-time.md
          - how-to/multi-label.md
          - how-to/survival.md
          - how-to/forecast.md
          - how-to/several-questions.md
          - how-to/external-cohort.md
          - how-to/official-split.md
          - how-to/many-datasets.md
          - how-to/register-first.md
          - how-to/sealed-labels.md
      - Bring a model:
          - how-to/notebook.md
          - how-to/own-code.md
          - how-to/pretrained-encoder.md
          - how-to/images.md
          - how-to/prompts.md
          - how-to/language-model.md
          - how-to/train-elsewhere.md
      - After the lock:
          - how-to/change-the-plan.md
          - how-to/recover.md
          - how-to/without-support.md
          - how-to/final-model.md
          - how-to/hand-in.md
          - how-to/upgrade.md
      - Supervisors and examiners:
          - how-to/supervise.md
          - how-to/examine.md
  - Reference:
      - Look up:
          - reference/plan.md
          - reference/commands.md
          - reference/python.md
          - reference/findings.md
      - Data and design:
          - reference/data.md
          - reference/designs.md
          - reference/hypotheses.md
          - reference/items.md
          - reference/calls.md
          - reference/check.md
          - reference/power.md
      - Models and scores:
          - reference/models.md
          - reference/encoders.md
          - reference/external.md
          - reference/metrics.md
          - reference/statistics.md
      - Results:
          - reference/reports.md
          - reference/chapter.md
          - reference/final-model.md
      - The record:
          - reference/status.md
          - reference/seals.md
          - reference/verification.md
          - reference/formats.md
      - Speed:
          - reference/speed.md
          - reference/benchmarks.md
  - Explanation:
      - explanation/why-register.md
      - explanation/choosing-a-test.md
      - explanation/error-rates.md
      - explanation/trust.md
      - explanation/earlier-looks.md
  - contributing.md
