# The broker of `make queues` that is not among Maven's jars.
name: lochan-queues
channels:
  - conda-forge
  - nodefaults
dependencies:
  - rabbitmq-server=4.2.5
