# Trino needs a newer Java than Spark can run on.
name: lochan-trino
channels:
  - conda-forge
  - nodefaults
dependencies:
  - openjdk=25
