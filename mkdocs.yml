site_name: robreg_core
site_description: Robust regression and group comparison on a fast C++ core
theme:
  name: readthedocs
  highlightjs: false
nav:
  - index.md
  - tutorial.md
  - Regression:
      - estimators.md
      - fitting.md
      - after-a-fit.md
      - clusters.md
      - weights.md
      - comparing-regressions.md
      - quantiles.md
      - smoothers.md
      - method-comparison.md
  - Samples:
      - samples.md
      - correlation.md
  - trends.md
  - Simulation:
      - simulation.md
      - advice.md
      - reproductions.md
  - Look-up:
      - data-input.md
      - results.md
      - papers.md
      - storing.md
      - coming-from-r.md
      - reference.md
      - limits.md
      - levels.md
      - speed.md
  - Development:
      - native.md
      - contributing.md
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
