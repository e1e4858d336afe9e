# What bundles and checks the web console. Its libraries and tools are in web/package-lock.json.
name: lochan-web
channels:
  - conda-forge
  - nodefaults
dependencies:
  - nodejs=24
