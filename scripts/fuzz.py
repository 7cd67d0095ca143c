"""Seeds and runs the libFuzzer targets: fuzz.py BUILD SECONDS [TARGET]...

Each target's corpus and findings stay under BUILD/corpus. To see a finding again, give its file to
the target's program, such as BUILD/tests/fuzz/run_fuzz.
"""

import os
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent / "tests"
TARGETS = sorted(path.name.removesuffix("_fuzz.c") for path in TESTS.glob("fuzz/*_fuzz.c"))
ENVIRONMENT = os.environ | {
    "PYTHONPATH": os.pathsep.join([str(TESTS / "python"), str(TESTS.parent / "python")]),
    "LSAN_OPTIONS": f"suppressions={TESTS / 'c/leaks.txt'}",
    "ASAN_OPTIONS": "allocator_may_return_null=1",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}


def main(build: Path, seconds: str, targets: list[str]) -> None:
    if not (build / "corpus").exists():
        subprocess.run(
            [sys.executable, TESTS / "fuzz/seeds.py", build], env=ENVIRONMENT, check=True
        )
    for target in targets:
        program, corpus = build / f"tests/fuzz/{target}_fuzz", build / "corpus" / target
        limits = [f"-max_total_time={seconds}", "-timeout=40", "-max_len=12000"]
        findings = f"-artifact_prefix={corpus}-"
        subprocess.run([program, corpus, findings, *limits], env=ENVIRONMENT, check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:] or TARGETS)
