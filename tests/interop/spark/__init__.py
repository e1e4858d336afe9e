"""Tests against real Spark, which `make interop` installs and runs."""
