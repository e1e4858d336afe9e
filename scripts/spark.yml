# What Spark runs on, apart from the build's environment. Maven fetches the jars of spark-jars.txt.
name: lochan-spark
channels:
  - conda-forge
  - nodefaults
dependencies:
  - openjdk=21
  - maven=3.9
  - python=3.12
  - pip
