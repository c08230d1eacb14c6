"""Time BioWaveNet beside its peers, and every verb as its input grows (Linux). docs/speed.md explains each part.

A ratio above 1 means that BioWaveNet is faster.
"""

import argparse
import json
import os
import time
from pathlib import Path

from benchmarks import PARTS, run_part
from benchmarks.tables import markdown, with_table
from benchmarks.timing import Settings, in_fresh_process


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default, all")
    parser.add_argument("--json", type=Path, help="write a list of {name, peer, ratio}")
    parser.add_argument("--page", type=Path, help="replace these parts' tables in this copy of docs/speed.md")
    parser.add_argument("--verbs", nargs="+", default=(), help="limit the part `verbs` to these")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--precision", choices=["auto", "bf16", "fp32"], default="auto")
    parser.add_argument("--clock", choices=["wall", "processor"], default="wall", help="processor, if busy")
    parser.add_argument("--recordings", type=Path, default="data/devices", help="the `devices` data set")
    flags = parser.parse_args()
    if unknown := set(flags.parts) - set(PARTS):
        parser.error(f"There is no part {unknown.pop()!r}. Choose from {', '.join(PARTS)}.")
    if flags.device == "cuda" and flags.clock == "processor":
        parser.error("The processor's clock does not count a GPU's work.")
    settings = Settings(flags.device, flags.precision, flags.clock, flags.recordings, tuple(flags.verbs))
    # Every process gets one thread, and the allocator that a user has.
    os.environ["OMP_NUM_THREADS"] = "1"
    for name in [name for name in os.environ if name.startswith("MALLOC_")]:
        del os.environ[name]

    ratios = []
    for part in flags.parts or PARTS:
        began_s = time.perf_counter()
        rows = in_fresh_process(run_part, part, settings)
        print(f"\n{part} ({time.perf_counter() - began_s:.0f} s)\n\n{markdown(rows)}", flush=True)
        ratios += [{key: row[key] for key in ("name", "peer", "ratio")} for row in rows if "ratio" in row]
        if flags.json:
            flags.json.write_text(json.dumps(ratios, indent=1) + "\n")
        if flags.page:
            flags.page.write_text(with_table(flags.page.read_text(), part, markdown(rows)))


if __name__ == "__main__":
    main()
