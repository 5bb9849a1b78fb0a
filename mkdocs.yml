site_name: skachene
theme: readthedocs
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options: {warnings: false}
            show_root_heading: true
            show_source: false
            heading_level: 3
nav:
  - index.md
  - Tasks:
      - count-a-harvest.md
      - photographs.md
      - review.md
      - report.md
      - retrain.md
      - compare-counters.md
      - depth-from-focus.md
      - cluster.md
  - Reference:
      - traits.md
      - coordinates.md
      - file-formats.md
      - model-card.md
      - counting-methods.md
      - focus-methods.md
      - benchmarks.md
      - architecture.md
      - api.md
