format: jb-book
root: book/index
parts:
  - caption: To begin
    numbered: 1
    chapters:
      - file: book/start/bag-of-words
  - caption: I. The lattice
    numbered: 1
    chapters:
      - file: book/lattice/pixels-to-keys
      - file: book/lattice/table-of-bins
      - file: book/lattice/seven-questions
      - file: book/lattice/neighbours-and-words
  - caption: II. Recognition
    numbered: 1
    chapters:
      - file: book/recognition/is-there-a-bicycle
      - file: book/recognition/better-classifier
      - file: book/recognition/rounding-and-counting
      - file: book/recognition/rivals
      - file: book/recognition/where-is-the-object
      - file: book/recognition/maps-that-follow
      - file: book/recognition/finding-a-picture
  - caption: III. What quantization loses
    numbered: 1
    chapters:
      - file: book/inversion/what-a-bag-keeps
      - file: book/inversion/size-stride-codebook
      - file: book/inversion/what-a-machine-makes
      - file: book/inversion/better-reconstruction
      - file: book/inversion/people-against-machine
      - file: book/inversion/histogram-alone
      - file: book/inversion/through-the-glasses
  - caption: IV. The lattice today
    numbered: 1
    chapters:
      - file: book/today/rounding-comes-back
      - file: book/today/hashing-features
  - caption: V. Taking stock
    numbered: 1
    chapters:
      - file: book/taking-stock/scoreboard
      - file: book/taking-stock/your-own-images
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
      - file: book/appendices/beyond-one-machine
      - file: book/appendices/how-fast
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
