# The servers of `make stores`, and what installs those that conda-forge lacks: Azurite, fake-gcs-server and HDFS.
name: lochan-servers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - minio-server=2025.01.20.14.49.07
  - postgresql=18
  - nodejs=22
  - go-nocgo=1.26
  - openjdk=21
  - maven=3.9
