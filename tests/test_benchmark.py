import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import biowavenet
from scripts.benchmarks import PARTS
from scripts.benchmarks.timing import Settings
from scripts.benchmarks.verbs import cases

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs/speed.md").read_text()


def test_every_verb_is_timed_and_those_with_an_input_on_ten_times_the_usual_one(tmp_path):
    timed = cases(tmp_path, Settings())
    assert {case.verb for case in timed} == set(biowavenet.VERBS)
    assert all(case.sizes[2] == 10 * case.sizes[1] for case in timed if case.verb != "export")


def test_the_speed_page_has_a_place_and_a_command_for_every_part():
    assert all(f"<!-- {part} -->" in PAGE and f"`scripts/benchmark.py {part}`" in PAGE for part in PARTS)


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmark needs Linux")
def test_a_part_writes_its_ratios_and_replaces_only_its_own_table(tmp_path):
    page, ratios = tmp_path / "page.md", tmp_path / "ratios.json"
    page.write_text("<!-- dense -->\n\n| kept |\n\n<!-- features -->\n\n| old |\n| older |\n\nAfter.\n")
    command = [sys.executable, ROOT / "scripts/benchmark.py", "features", "--json", ratios, "--page", page]
    subprocess.run(command, check=True)
    rows = json.loads(ratios.read_text())
    assert [list(row) for row in rows] == 4 * [["name", "peer", "ratio"]]
    _, kept, _, table, after = page.read_text().split("\n\n")
    assert (kept, after) == ("| kept |", "After.\n")
    for row, line in zip(rows, table.split("\n")[2:], strict=True):
        ours_s, peer_s = (float(n) / (1000 if m else 1) for n, m in re.findall(r"([\d.]+) (m?)s ", line))
        assert row["ratio"] == pytest.approx(peer_s / ours_s, rel=0.02)
