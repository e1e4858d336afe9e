"""Tests against servers, which `make stores` installs. All of them listen on loopback only."""
