"""Time and memory of the `phase` command from a cold start, on simulated CSV files with every channel (Linux)."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CASES = {"A week": (1, 7), "A year": (1, 365), "20 people, a week each": (20, 7)}
MOST_WEEK_S, MOST_MB = 4.0, 1000


def run(*arguments: object) -> tuple[float, float, float]:
    """Seconds by the clock, seconds of processor time, and peak megabytes of one command."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "biowavenet", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="shipped/phase")
    parser.add_argument("--repeats", type=int, default=3)
    flags = parser.parse_args()
    passed = True
    print("| Input | Report | Seconds | Processor seconds | Peak MB |\n|---|---|---|---|---|")
    for name, (people, days) in CASES.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            run("simulate", "--out", folder / "in", "--people", people, "--days", days, "--format", "csv")
            files = folder / "in" if people > 1 else next(folder.glob("in/recordings/*.csv"))
            command = ("phase", files, "--model", flags.model, "--out", folder / "phase.csv")
            for report in ((), ("--report", folder / "report.html")):
                seconds, processor_s, peak_mb = min(run(*command, *report) for _ in range(flags.repeats))
                row = f"{'yes' if report else 'no'} | {seconds:.1f} | {processor_s:.1f} | {peak_mb:.0f}"
                print(f"| {name} | {row} |", flush=True)
                passed &= peak_mb < MOST_MB and (
                    people * days > 7 or bool(report) or processor_s < MOST_WEEK_S
                )
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
