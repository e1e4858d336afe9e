# clang-format and clang-tidy, apart from the build's environment. clang-22 brings the built-in headers.
name: lochan-clang
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22.1
  - clang-22=22.1
