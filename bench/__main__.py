"""Checks and times Tegula beside XLA and PyTorch, and writes results.json and speedups.svg."""

import argparse
import json
import os
import sys
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from statistics import geometric_mean

import tegula
from bench import ops, programs, rows
from bench.case import Outcome, run_case
from bench.chart import draw_chart
from bench.limits import Limits, measure_limits

SUITES = {"rows": rows.cases, "ops": ops.cases, "programs": programs.cases}
BEYOND_THE_CACHES = 128 << 20  # bytes


def share_of_limit(outcome: Outcome, limits: Limits) -> str:
    seconds, peak = outcome.seconds["tegula"], limits.peak(outcome.dtype)
    if outcome.streamed_bytes >= BEYOND_THE_CACHES:
        return f"{outcome.streamed_bytes / seconds / 1e9 / limits.memory:.0%} of memory"
    return f"{outcome.flops / seconds / 1e9 / peak:.0%} of peak" if outcome.flops and peak else ""


def describe(outcome: Outcome, limits: Limits) -> str:
    times = (outcome.seconds.get(system) for system in ("tegula", "xla", "torch"))
    columns = "".join(f"{seconds * 1e6:12.1f}" if seconds else " " * 12 for seconds in times)
    note = f"WRONG: {outcome.fault}" if outcome.fault else share_of_limit(outcome, limits)
    return f"{outcome.name:26}{columns}{outcome.speedup:8.2f}x  {note}".rstrip()


def summarise(suite: str, outcomes: list[Outcome]) -> str:
    slowest = min(outcomes, key=lambda outcome: outcome.speedup)
    compiling = (o.compile_seconds["xla"] / o.compile_seconds["tegula"] for o in outcomes)
    return (
        f"{suite}: {sum(not o.fault for o in outcomes)} of {len(outcomes)} right, "
        f"{geometric_mean(o.speedup for o in outcomes):.2f}x the fastest peer "
        f"(least {slowest.speedup:.2f}x, on {slowest.name}), "
        f"compiled {geometric_mean(compiling):.0f}x faster than XLA"
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
    parser.add_argument("--only", default="", help="parts of cases' names, with commas between")
    parser.add_argument("--seed", type=int, default=0, help="for the inputs' values")
    parser.add_argument("--output", type=Path, default=Path("build/bench"), metavar="FOLDER")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(sorted(unknown))}")
    arguments.cases = [
        (suite, case)
        for suite in arguments.suites or SUITES
        for case in SUITES[suite]()
        if any(part in case.name for part in arguments.only.split(","))
    ]
    if not arguments.cases:
        parser.error(f"no case's name contains {arguments.only}")
    return arguments


def main() -> int:
    arguments, limits = parse_arguments(), measure_limits()
    arguments.output.mkdir(parents=True, exist_ok=True)
    machine = (
        f"{len(os.sched_getaffinity(0))} threads, {tegula.instruction_set()}: "
        f"{limits.f32:.0f} GFLOP/s in f32, "
        + (f"{limits.bf16:.0f} in bf16, " if limits.bf16 else "")
        + f"{limits.memory:.0f} GB/s from memory"
    )
    print(machine)
    print(f"{'microseconds':26}{'Tegula':>12}{'XLA':>12}{'PyTorch':>12}{'speedup':>9}")
    outcomes, suites, groups = [], defaultdict(list), defaultdict(list)
    for suite, case in arguments.cases:
        outcome = run_case(suite, case, arguments.seed)
        print(describe(outcome, limits), flush=True)
        outcomes.append(outcome)
        suites[suite].append(outcome)
        groups[f"{suite}: {case.name.split('/')[0]}"].append(outcome)
    for suite, members in suites.items():
        print(summarise(suite, members))

    results = {"limits": asdict(limits), "cases": [asdict(outcome) for outcome in outcomes]}
    (arguments.output / "results.json").write_text(json.dumps(results, indent=1))
    draw_chart(groups, machine, arguments.output / "speedups.svg")
    print(f"results.json and speedups.svg are in {arguments.output}")
    return any(outcome.fault for outcome in outcomes)


if __name__ == "__main__":
    sys.exit(main())
