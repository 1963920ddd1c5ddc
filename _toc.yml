format: jb-book
root: book/index
parts:
  - caption: To begin
    numbered: 1
    chapters:
      - file: book/start/words
  - caption: I. The lattice
    numbered: 1
    chapters:
      - file: book/lattice/keys
      - file: book/lattice/table
      - file: book/lattice/questions
      - file: book/lattice/neighbours
  - caption: II. Recognition
    numbered: 1
    chapters:
      - file: book/recognition/images
      - file: book/beyond/classification
      - file: book/recognition/theory
      - file: book/beyond/tradeoffs
      - file: book/recognition/pixels
      - file: book/beyond/localization
      - file: book/recognition/copies
  - caption: III. What quantization loses
    numbered: 1
    chapters:
      - file: book/inversion/pipeline
      - file: book/inversion/parameters
      - file: book/inversion/baseline
      - file: book/beyond/painting
      - file: book/inversion/people
      - file: book/beyond/histogram
      - file: book/beyond/meeting
  - caption: IV. The lattice today
    numbered: 1
    chapters:
      - file: book/beyond/today
      - file: book/beyond/tokens
  - caption: V. Taking stock
    numbered: 1
    chapters:
      - file: book/beyond/scoreboard
      - file: book/practice/own-images
  - caption: Assignments
    numbered: 1
    chapters:
      - file: book/assignments/hashing
      - file: book/assignments/fisher
      - file: book/assignments/maps
      - file: book/assignments/search
      - file: book/assignments/inverting
      - file: book/assignments/teachers
  - caption: Appendices
    numbered: 1
    chapters:
      - file: book/practice/cluster
      - file: book/beyond/speed
  - caption: Reference
    chapters:
      - file: book/reference/glossary
      - file: book/reference/notation
      - file: book/reference/notebooks
      - file: book/reference/library
      - file: book/reference/api
      - file: book/reference/commands
      - file: book/reference/verdicts
      - file: book/reference/images
      - file: book/reference/formats
      - file: book/reference/datasets
      - file: book/reference/study
      - file: book/reference/benchmarks
      - file: book/reference/development
      - file: book/reference/bibliography
