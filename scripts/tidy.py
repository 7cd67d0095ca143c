"""Runs clang-tidy once on each C file: tidy.py BUILD [FOLDER]..."""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

FOLDERS = ("src", "python", "examples", "bench", "tests")
# What files outside the CMake build are given when they are compiled.
FLAGS = {"bench": ["--extra-arg=-DVECTOR_BYTES=16"]}
GCC_ONLY = "-fzero-init-padding-bits=all"  # Clang refuses it


def main(build: str, *folders: str) -> int:
    # Kernels are compiled for several instruction sets. The first, the widest, stands for them all.
    commands = json.loads(Path(build, "compile_commands.json").read_text().replace(GCC_ONLY, ""))
    by_file = {command["file"]: command for command in reversed(commands)}
    # For a file that is not in the build, clang-tidy borrows a similar file's command.
    files = sorted(file for top in folders or FOLDERS for file in Path(top).resolve().rglob("*.c"))
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        Path(folder, "compile_commands.json").write_text(json.dumps(list(by_file.values())))

        def check(file: Path) -> bool:
            run = subprocess.run(
                ["clang-tidy-22", "--quiet", "-p", folder, *FLAGS.get(file.parent.name, []), file],
                capture_output=True,
            )
            if run.returncode:
                print((run.stdout or run.stderr).decode(), end="", flush=True)
            return run.returncode == 0

        failures = list(pool.map(check, files)).count(False)
    print(f"clang-tidy: findings in {failures} of {len(files)} files")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
