"""Outputs that appear whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from biowavenet.errors import require

_STAGE = ".partial-"


def require_unused(folder: Path) -> None:
    """Refuse an output folder that holds anything, so that no result is overwritten by accident."""
    require(
        not folder.exists()
        or (folder.is_dir() and all(path.match(f"{_STAGE}*") for path in folder.iterdir())),
        f"{folder} already exists and is not empty. Choose another --out, or delete it.",
    )


def require_apart(outputs: Mapping[str, str | Path | None], inputs: Sequence[Path]) -> None:
    """Refuse outputs, given by flag, that would replace an input or each other."""
    flags: dict[Path, str] = {}
    for flag, name in outputs.items():
        if name is not None:
            path = Path(name).resolve()
            require(
                path not in flags, f"{flags.get(path)} and {flag} are both {name}. Give each its own file."
            )
            flags[path] = flag
            require(
                not path.exists() or not any(file.exists() and path.samefile(file) for file in inputs),
                f"{name} is one of the files being read. Choose another {flag}.",
            )


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield an unused path at which to write a file or make a folder, and rename it to `target` on success.

    The path lies beside the target, since a move across filesystems is a copy that a kill can cut short.
    """
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    stage = Path(tempfile.mkdtemp(prefix=_STAGE, dir=target if target.is_dir() else target.parent))
    try:
        path = stage / target.name
        yield path
        for file in stage.rglob("*"):
            if file.is_file():
                with file.open("r+b") as stream:
                    os.fsync(stream.fileno())
        if path.is_dir() and target.is_dir():
            # An existing folder may be a mount point or someone's working directory, so it is filled.
            for child in sorted(path.iterdir(), key=Path.is_file):
                child.replace(target / child.name)
        else:
            path.replace(target)
    finally:
        shutil.rmtree(stage)


def remove_stages(folder: Path) -> None:
    """Delete what killed processes left half-written."""
    for stage in list(folder.rglob(f"{_STAGE}*")):
        shutil.rmtree(stage)
