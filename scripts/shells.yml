# The shells in which the tests try the completions. The Makefile creates this environment on first use.
name: lochan-shells
channels:
  - conda-forge
  - nodefaults
dependencies:
  - zsh=5.*
  - fish=4.*
