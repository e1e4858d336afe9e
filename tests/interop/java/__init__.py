"""Tests against Java programs, which `make interop` installs and runs. Each folder is a peer, with its pom.xml."""
