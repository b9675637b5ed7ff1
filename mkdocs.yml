site_name: pyfable
site_description: R's forecasting stack in Python
use_directory_urls: false  # so that the built site can be read without a server
exclude_docs: |
  *.py
  *.pyc
watch: [vignettes]

theme:
  name: readthedocs
  highlightjs: false
  navigation_depth: 3
extra_css: [style.css]

hooks:
  - docs/hooks/reference.py
  - docs/hooks/vignette_pages.py

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            extensions: [docs/hooks/docstrings.py]
            docstring_style: numpy
            docstring_section_style: list
            show_root_toc_entry: false  # the hook writes the headings and signatures
            show_source: false
            show_bases: false
            members: false

markdown_extensions:
  - attr_list
  - pymdownx.highlight:
      noclasses: true
  - pymdownx.superfences
  - tables
  - toc:
      permalink: true

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Start:
      - Overview: index.md
      - installing.md
      - vignettes/getting_started.md
      - from-r.md
      - limits.md
  - Vignettes:
      - Courses: courses.md
      - fable chapter: vignettes/fable_chapter.md
      - forecast package talk: vignettes/forecast_package.md
      - Forecasting lecture: vignettes/forecasting_lecture.md
      - Smoothing workshop: vignettes/smoothing_workshop.md
      - Textbook models: vignettes/textbook_models.md
      - Many series: vignettes/many_series.md
      - Verifying a migration: vignettes/verify_migration.md
  - Data:
      - tsibbles.md
      - datasets.md
      - files.md
      - plots.md
      - decompositions.md
      - features.md
  - Models:
      - forecasting.md
      - auto.md
      - ets.md
      - arima.md
      - regression.md
      - tbats.md
      - methods.md
      - global-models.md
      - autoregressions.md
      - garch.md
      - combining.md
      - backtests.md
      - hierarchies.md
      - extending.md
  - Classic:
      - classic.md
      - smooth.md
      - adam.md
      - tsutils.md
  - In production:
      - monthly-run.md
      - command-line.md
      - reviewing.md
      - saved-models.md
      - clusters.md
      - verify.md
  - API:
      - Functions and models: api/tidy.md
      - Tables and their verbs: api/tables.md
      - Classic: api/classic.md
  - Evidence:
      - parity.md
      - benchmarks.md
      - differences-from-r.md
  - For contributors:
      - contributing.md
      - architecture.md
