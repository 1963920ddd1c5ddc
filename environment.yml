# conda supplies Python and make. pip then installs the same pinned packages as `make setup`:
#   conda env create -f environment.yml && conda activate visual-words
#   make book ENV=$CONDA_PREFIX
# Binder builds this file too, and then runs postBuild.
name: visual-words
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - make
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .[dev]
