# The compiler of launch/fuzz, with libFuzzer and the sanitizers.
channels: [conda-forge, nodefaults]
dependencies:
  - clang-23=23.1
  - compiler-rt23=23.1
