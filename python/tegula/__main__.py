"""The `tegula` command of an installed package, which hands over to the native program."""

import os
import sys
from pathlib import Path


def main() -> None:
    os.execv(Path(__file__).with_name("tegula"), ["tegula", *sys.argv[1:]])


if __name__ == "__main__":
    main()
