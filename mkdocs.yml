site_name: robreg_core
site_description: Robust regression and group comparison on a fast C++ core
theme:
  name: readthedocs
  highlightjs: false
nav:
  - index.md
  - installing.md
  - tutorial.md
  - Regression:
      - fitting.md
      - after-a-fit.md
      - comparing-regressions.md
      - clusters.md
      - weights.md
      - estimators.md
      - smoothers.md
      - quantiles.md
      - method-comparison.md
      - trends.md
  - Samples:
      - samples.md
      - correlation.md
  - Data and results:
      - data-input.md
      - results.md
      - figures.md
      - papers.md
  - Simulation:
      - simulation.md
      - advice.md
  - Methods and evidence:
      - methods.md
      - levels.md
      - reproductions.md
      - speed.md
  - Look-up:
      - coming-from-r.md
      - limits.md
      - formats.md
      - reference.md
  - Development:
      - native.md
      - contributing.md
extra_css:
  - style.css
hooks:
  - .ci/formulas.py
validation:
  omitted_files: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            extensions: [.ci/declared_defaults.py]
            show_root_heading: true
            show_source: false
            separate_signature: true
