# Hudi has no bundle for the Spark of spark.yml, so it gets an older one. Maven fetches hudi-spark-jars.txt.
name: lochan-hudi-spark
channels:
  - conda-forge
  - nodefaults
dependencies:
  - openjdk=17
  - maven=3.9
  - python=3.11
  - pip
