"""The `lochan` command, which is a program of its own inside the package."""

import os
import sys
from pathlib import Path


def main() -> None:
    """Becomes that program."""
    os.execv(Path(__file__).parent / "bin/lochan", ["lochan", *sys.argv[1:]])


if __name__ == "__main__":
    main()
