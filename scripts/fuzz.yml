# clang with libFuzzer and the sanitizers, on the standard library of the build's compiler.
name: lochan-fuzz
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx=22.1
  - compiler-rt=22.1
  - libstdcxx-devel_linux-64=15
  - libgcc-devel_linux-64=15
  - sysroot_linux-64=2.28
