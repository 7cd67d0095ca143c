"""Runs clang-tidy once on each source file of a build: tidy.py BUILD [PATH PREFIX]..."""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def main(build: str, *prefixes: str) -> int:
    # Kernels are compiled for several instruction sets. The first, the widest, stands for them all.
    commands = json.loads(Path(build, "compile_commands.json").read_text())
    wanted = tuple(map(os.path.abspath, prefixes or ("src", "python", "examples")))
    by_file = {c["file"]: c for c in reversed(commands) if c["file"].startswith(wanted)}
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        Path(folder, "compile_commands.json").write_text(json.dumps(list(by_file.values())))

        def check(file: str) -> bool:
            run = subprocess.run(["clang-tidy", "--quiet", "-p", folder, file], capture_output=True)
            if run.returncode:
                print((run.stdout or run.stderr).decode(), end="", flush=True)
            return run.returncode == 0

        failures = list(pool.map(check, sorted(by_file))).count(False)
    print(f"clang-tidy: findings in {failures} of {len(by_file)} files")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
