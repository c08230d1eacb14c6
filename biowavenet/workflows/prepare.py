"""`prepare`: device files to shards, in parallel, restartably."""

import hashlib
import json
import logging
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import joblib
from tqdm import tqdm

from biowavenet.config import resolve_config
from biowavenet.errors import InputError, require
from biowavenet.outputs import remove_stages, require_unused, staged
from biowavenet.readers.options import ReadOptions
from biowavenet.recording import Recording
from biowavenet.recording.identity import name_hash, require_each_once
from biowavenet.shards.layout import INDEX_NAME
from biowavenet.shards.writing import write_index, write_shard
from biowavenet.studies.cohort import Part, discover

Config = ReadOptions

_RECEIPTS = "biowavenet-receipts"
_FAILED = "failed.txt"
_INPUT_BYTES_PER_SHARD = 32_000_000
_MEAN_PARTS_PER_SHARD = 64
_FAILURES_SHOWN = 10

logger = logging.getLogger(__name__)


def prepare(
    *inputs: str | Path, out: str | Path, config: ReadOptions | str | Path | None = None, jobs: int = -1
) -> Path:
    """Write recordings as webdataset shards with an index, and return the folder.

    The same command continues an interrupted run. Files that cannot be read are listed in `failed.txt`
    and raise `InputError` once all the others are written.

    Args:
        inputs: Folders of device files, manifest CSVs, or public studies written as `insomnia=PATH`.
        out: The folder for the shards.
        config: How to read the files.
        jobs: Worker processes; -1 uses every core.
    """
    out, options = Path(out), resolve_config("prepare", config)
    require(jobs != 0, "--jobs must be a number of processes, or -1 for every core.")
    receipts = out / _RECEIPTS
    if not receipts.is_dir():
        require_unused(out)
    # The output may lie inside an input folder, where a repeated command would take it for a person.
    ours = out.resolve()
    parts = [part for part in discover(inputs, options) if not _lies_in(part, ours)]
    shards = _share(parts)
    require(shards, f"No recordings in {', '.join(map(str, inputs))}. Give a folder of device files.")
    digests = _input_digests(shards)
    done = {path.stem: json.loads(path.read_text()) for path in receipts.glob("*.json")}
    finished = (out / INDEX_NAME).exists() and not (out / _FAILED).exists()
    unchanged = digests == {name: receipt["inputs"] for name, receipt in done.items()}
    prepared = {name for receipt in done.values() for name in receipt["parts"]}
    require(
        unchanged if finished else prepared <= {part.name for part in parts},
        f"{out} holds finished shards of other files or options. Choose another --out, or delete it.",
    )

    receipts.mkdir(parents=True, exist_ok=True)
    pending = [name for name in shards if not _is_whole(out / f"{name}.tar", done.get(name), digests[name])]
    if pending:
        # An index over shards that are being replaced would point at the wrong bytes.
        (out / INDEX_NAME).unlink(missing_ok=True)
    written = joblib.Parallel(n_jobs=jobs if len(pending) > 1 else 1, return_as="generator")(
        joblib.delayed(_write)(out, name, shards[name], digests[name]) for name in pending
    )
    done.update(zip(pending, tqdm(written, "prepare", len(pending), unit="shard", disable=None), strict=True))

    rows = [row for name in shards for row in done[name]["rows"]]
    failures = [failure for name in shards for failure in done[name]["failures"]]
    _finish(out, rows, failures, stale=done.keys() - shards.keys())
    return out


def _lies_in(part: Part, folder: Path) -> bool:
    return bool(part.files) and all(file.resolve().is_relative_to(folder) for file in part.files)


def _share(parts: Iterable[Part]) -> dict[str, list[Part]]:
    """The parts of each shard, by a name that follows from theirs."""
    batches: list[list[Part]] = [[]]
    size = 0
    for part in parts:
        batches[-1].append(part)
        size += sum(file.stat().st_size for file in part.files if file.is_file())
        # Cuts follow names rather than counts, so that taking out one bad file changes few shards.
        if size > _INPUT_BYTES_PER_SHARD or int(name_hash(part.name), 16) % _MEAN_PARTS_PER_SHARD == 0:
            batches.append([])
            size = 0
    return {name_hash(repr([part.name for part in batch])): batch for batch in batches if batch}


def _input_digests(shards: dict[str, list[Part]]) -> dict[str, str]:
    """For each shard, a digest of its files' content and of how they are read."""

    @cache
    def content(path: Path) -> str:
        try:
            with path.open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest()
        except OSError:
            return ""  # Loading the part reports it with the other bad files.

    return {
        name: joblib.hash([(part, *map(content, part.files)) for part in parts], "sha1")
        for name, parts in shards.items()
    }


def _is_whole(shard: Path, receipt: dict[str, Any] | None, digest: str) -> bool:
    return (
        receipt is not None
        and receipt["inputs"] == digest
        and not receipt["failures"]
        and shard.is_file()
        and all(row["shard_bytes"] == shard.stat().st_size for row in receipt["rows"])
    )


def _write(out: Path, name: str, parts: list[Part], digest: str) -> dict[str, Any]:
    """Write one shard, then the receipt that says it is finished."""
    loaded, failures = [], []

    def recordings() -> Iterator[Recording]:
        for part in parts:
            try:
                yield from part.load()
                loaded.append(part.name)
            except (InputError, OSError) as error:
                failures.append(f"{part.name}: {error}")

    rows = write_shard(out / f"{name}.tar", recordings())
    receipt = {"inputs": digest, "parts": loaded, "failures": failures, "rows": rows}
    with staged(out / _RECEIPTS / f"{name}.json") as partial:
        partial.write_text(json.dumps(receipt))
    return receipt


def _finish(out: Path, rows: list[dict[str, Any]], failures: list[str], stale: Iterable[str]) -> None:
    """Write the index, clear what earlier attempts left, and report."""
    require_each_once(row["person"] for row in rows)
    # The list is written before the index, which without it would mark the folder as finished.
    if failures:
        (out / _FAILED).write_text("\n".join(failures) + "\n", encoding="utf-8")
    if rows:
        write_index(out, rows)
    for name in stale:
        (out / f"{name}.tar").unlink(missing_ok=True)
        (out / _RECEIPTS / f"{name}.json").unlink()
    remove_stages(out)
    logger.info(f"{out}: {len(rows)} people, {sum(row['minutes'] for row in rows) / 1440:,.0f} days")
    require(
        not failures,
        f"{len(failures)} could not be read, as listed in {out / _FAILED}; the rest is prepared. "
        "Fix or remove them and repeat the command.\n" + "\n".join(failures[:_FAILURES_SHOWN]),
    )
    (out / _FAILED).unlink(missing_ok=True)
