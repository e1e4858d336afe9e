"""Runs a peer's Java sources, on the jars that its pom.xml names."""

import contextlib
import os
import select
import subprocess
from pathlib import Path

TIMEOUT_S = 600
# Each run is short, so compiling anything well costs more than it saves.
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


def setting(name):
    assert name in os.environ, "these tests need Java: run make interop"
    return Path(os.environ[name])


def java_home():
    return setting("SPARK_PYTHON").parent.parent / "lib/jvm"


def jars(peer):
    """The folder of a peer's jars."""
    folder = setting("JARS") / peer
    assert (folder / ".ready").exists(), f"{folder} is missing: run make interop, or make interop-full"
    return folder


def java_command(peer, source, *args, options=()):
    """The command that runs PEER/SOURCE, such as Main.java. `options` are the JVM's, and override the defaults."""
    java = [java_home() / "bin/java", *QUICK_START, "-Xmx1g", "-Duser.timezone=UTC", *options]
    return [*map(str, [*java, "-cp", jars(peer) / "*", Path(__file__).parent / peer / source, *args])]


def output_of(command, folder, stdin=""):
    """The standard output of a command that must succeed."""
    done = subprocess.run(
        command, input=stdin, cwd=folder, capture_output=True, text=True, timeout=TIMEOUT_S, check=False
    )
    assert done.returncode == 0, done.stderr[-6000:]
    return done.stdout


@contextlib.contextmanager
def piped(command, folder, **options):
    """A process that is talked to in lines, and ends when its standard input does. It logs to FOLDER/stderr.log."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with (
        (folder / "stderr.log").open("w") as log,
        subprocess.Popen(command, cwd=folder, stderr=log, **pipes, **options) as process,
    ):

        def read_line():
            is_ready, _, _ = select.select([process.stdout], [], [], TIMEOUT_S)
            line = process.stdout.readline() if is_ready else ""
            assert line, Path(log.name).read_text()[-6000:]
            return line.strip()

        try:
            yield process.stdin, read_line
            process.stdin.close()
            process.wait(TIMEOUT_S)
        finally:
            process.kill()
