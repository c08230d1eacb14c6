"""Every verb, as a command and as a Python call, on a small input and on one ten times the usual size."""

import itertools
import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from tqdm import tqdm

import biowavenet

from .apple_export import write_apple_export
from .tables import Row, duration
from .timing import Cost, Settings, in_fresh_process, peak_mb, run_command

_SEED = 7  # of people whom the shipped models never saw
_STEPS = 3


class Call(NamedTuple):
    """One use of a verb, in a form that gives both the command and the Python call."""

    files: tuple[Path, ...] = ()
    keywords: Mapping[str, Any] = {}
    preset: str | None = None
    overrides: Mapping[str, Any] = {}

    def arguments(self) -> list[object]:
        flags = {**self.keywords, **({"config": self.preset} if self.preset else {}), **self.overrides}
        return [*self.files, *(f"--{name}={value}" for name, value in flags.items())]


class Case(NamedTuple):
    """`call` makes the input of each size: small, usual and tenfold."""

    verb: str
    unit: str
    sizes: tuple[int, ...]
    out: str
    call: Callable[[int], Call]


def cases(folder: Path, settings: Settings) -> list[Case]:
    """Inputs are made in the folder when they are first needed."""
    command = partial(run_command, settings=settings)

    @cache
    def cohort(people: int, days: int = 7, kind: str = "parquet") -> Path:
        out = folder / f"{people}x{days}-{kind}"
        command(
            "simulate",
            f"--out={out}",
            f"--people={people}",
            f"--days={days}",
            f"--format={kind}",
            f"--seed={_SEED}",
        )
        return out

    @cache
    def shards(people: int) -> dict[str, Path]:
        command("prepare", cohort(people), f"--out={folder / f'shards-{people}'}")
        return {"data": folder / f"shards-{people}"}

    def labelled(people: int) -> dict[str, Path]:
        return shards(people) | {"labels": cohort(people) / "labels.csv"}

    def table(days: int) -> Call:
        return Call(tuple(cohort(1, days, "csv").glob("recordings/*.csv")))

    def apple(days: int) -> Call:
        return Call((write_apple_export(folder / f"apple-{days}" / "export.xml", days),))

    def reported(days: int) -> Call:
        return table(days)._replace(keywords={"report": folder / "report.html"})

    def compared(people: int) -> Call:
        paths = {name: str(path) for name, path in labelled(people).items()}
        return Call(overrides=paths | {"split": "holdout", "jobs": 1})

    days, people, few = (5, 28, 280), (10, 40, 400), (10, 20, 200)
    steps = {"optimizer.steps": _STEPS}
    demo = {"pretrain_steps": _STEPS, "finetune_steps": _STEPS, "days": 3}
    return [
        Case("convert", "days of CSV", days, "out.parquet", table),
        Case("convert", "days of Apple XML", days, "out.parquet", apple),
        Case("phase", "days", days, "out.csv", table),
        Case("phase", "days, with a report", days, "out.csv", reported),
        Case("phase", "people", few, "out.parquet", lambda size: Call((cohort(size),))),
        Case("embed", "days", days, "out.parquet", table),
        Case("detect", "days", days, "out.csv", table),
        Case("forecast", "days", days, "out.csv", table),
        Case("simulate", "people", people, "out", lambda size: Call(overrides={"people": size, "days": 7})),
        Case("prepare", "people", people, "out", lambda size: Call((cohort(size),), {"jobs": 1})),
        Case(
            "label",
            "people",
            people,
            "out.csv",
            lambda size: Call((), shards(size), None, {"reference": "pacemaker"}),
        ),
        Case("pretrain", "people", people, "out", lambda size: Call((), shards(size), "tiny", steps)),
        Case(
            "finetune",
            "people",
            few,
            "out",
            lambda size: Call((), labelled(size), "tiny", steps | {"baselines": ["clock"]}),
        ),
        Case("compare", "people", few, "out", compared),
        Case("demo", "people", (10, 12, 120), "out", lambda size: Call(overrides={"people": size, **demo})),
        Case("export", "model", (1,), "out.onnx", lambda size: Call()),
    ]


def in_python(verb: str, calls: list[Call], settings: Settings) -> tuple[float, list[Cost]]:
    """The memory after the import, and the cost of each call. They grow, so each sets a new peak."""
    function = getattr(biowavenet, verb)
    imported_mb, costs = peak_mb(), []
    for call in calls:
        keywords = dict(call.keywords)
        if call.overrides:
            keywords["config"] = biowavenet.load_config(verb, call.preset, call.overrides)
        began_s = settings.now_s()
        function(*call.files, **keywords)
        costs.append(Cost(settings.now_s() - began_s, peak_mb()))
    return imported_mb, costs


def measure(case: Case, calls: list[Call], settings: Settings) -> Row:
    counter = itertools.count()
    with TemporaryDirectory() as scratch:

        def to_new_output(call: Call) -> Call:
            return call._replace(
                keywords={**call.keywords, "out": Path(scratch, f"{next(counter)}-{case.out}")}
            )

        commands = [
            run_command(case.verb, *to_new_output(call).arguments(), settings=settings) for call in calls[::2]
        ]
        imported_mb, costs = in_fresh_process(in_python, case.verb, list(map(to_new_output, calls)), settings)
    growth = ""
    if len(costs) > 1:
        usual, tenfold = costs[1:]
        added = (tenfold.peak_mb - imported_mb) / (usual.peak_mb - imported_mb)
        growth = f"{tenfold.seconds / usual.seconds:.1f}x, {added:.1f}x"
    return {
        "Verb": f"`{case.verb}`",
        "Small, usual and tenfold input": f"{', '.join(map(str, case.sizes))} {case.unit}",
        **_cells(("Command, small", "Command, tenfold"), commands),
        **_cells(("Python, small", "Python, usual", "Python, tenfold"), costs),
        "Growth in time, memory": growth,
    }


def _cells(titles: tuple[str, ...], costs: list[Cost]) -> Row:
    texts = [f"{duration(cost.seconds)}, {cost.peak_mb:,.0f} MB" for cost in costs]
    return dict(itertools.zip_longest(titles, texts, fillvalue=""))


def run(settings: Settings) -> list[Row]:
    if unknown := set(settings.verbs) - set(biowavenet.VERBS):
        raise SystemExit(f"There is no verb {unknown.pop()!r}. Choose from {', '.join(biowavenet.VERBS)}.")
    at_once = min(2, len(os.sched_getaffinity(0)))
    with TemporaryDirectory() as scratch, ThreadPoolExecutor(at_once) as pool:
        wanted = [
            case
            for case in cases(Path(scratch), settings)
            if case.verb in (settings.verbs or biowavenet.VERBS)
        ]
        # Cases share their inputs, so all are made before any is timed.
        calls = [[case.call(size) for size in case.sizes] for case in wanted]
        rows = pool.map(partial(measure, settings=settings), wanted, calls)
        return list(tqdm(rows, "verbs", len(wanted), unit="case", disable=None))
