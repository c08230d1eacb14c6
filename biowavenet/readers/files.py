"""The files behind a path: a folder's, a zip's, or the file itself."""

import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO

from biowavenet.errors import require

GB = 10**9
MAX_LOADED_BYTES = 1 * GB
"""For a file that is read whole. A year of 10-second ActLumus rows is about 0.5 GB."""
MAX_UNPACKED_BYTES = 20 * GB
MAX_PACKING_RATIO = 250
"""Device exports pack about 5 to 50 times. The ratio counts once a zip unpacks to over 100 MB."""
MAX_MEMBERS = 100_000
_HEAD_BYTES = 65_536
_VENDORS_NAMES = re.compile(
    r"(ACC|HR|IBI|TEMP)\.csv|(heart_rate|steps)(-\d{4}-\d\d-\d\d.*)?\.json|Global Export Data|Physical Activity"
    r"|export_cda\.xml"
)


@dataclass(frozen=True, eq=False)
class Export:
    """One file, on disk or in a zip."""

    name: str
    """Its whole path, for messages."""
    size: int
    open: Callable[[], IO[bytes]]
    contained: bool = False
    """Found in a folder or zip, and not named by the user, so it may well hold no measurements."""
    sibling: Callable[[str], "Export | None"] = lambda suffix: None
    """The file beside this one that has the same stem and this suffix."""

    @property
    def filename(self) -> str:
        """The last part of the path."""
        return PurePath(self.name).name

    @cached_property
    def head(self) -> bytes:
        """The first bytes, by which a format is recognised."""
        with self.open() as stream:
            return stream.read(_HEAD_BYTES)

    @cached_property
    def head_text(self) -> str:
        """The first bytes as text."""
        return _decode(self.head)

    def content(self) -> bytes:
        """The whole file."""
        require(
            self.size <= MAX_LOADED_BYTES,
            f"{self.name} holds {self.size / GB:.1f} GB, and the limit is {MAX_LOADED_BYTES // GB} GB. "
            "Export epochs instead of raw samples, or split the file.",
        )
        with self.open() as stream:
            return stream.read(self.size)

    def text(self) -> str:
        """The whole file as text."""
        return _decode(self.content())

    def is_zip(self) -> bool:
        """Whether this is a zip, which a workbook is too."""
        return self.head.startswith(b"PK\x03\x04")

    def is_workbook(self) -> bool:
        """Whether this zip is an Excel workbook."""
        if not self.is_zip():
            return False
        with self.open() as stream, zipfile.ZipFile(stream) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                return False
            _require_modest(self, archive, MAX_LOADED_BYTES)
            return True


def _decode(content: bytes) -> str:
    return content.decode("utf-8-sig", errors="replace")


def on_disk(path: Path, *, contained: bool = False) -> Export:
    """A file on disk, which must exist."""
    require(path.is_file(), f"{path}: there is no such file. Check the path.")

    def sibling(suffix: str) -> Export | None:
        return on_disk(path.with_suffix(suffix)) if path.with_suffix(suffix).is_file() else None

    return Export(str(path), path.stat().st_size, lambda: path.open("rb"), contained, sibling)


def is_clutter(path: PurePath) -> bool:
    """What operating systems and office programs leave beside the real files."""
    return any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts) or path.name == "Thumbs.db"


def files_in(folder: Path) -> list[Path]:
    """Every file in a folder and its subfolders, in a fixed order."""
    return sorted(
        path for path in folder.rglob("*") if path.is_file() and not is_clutter(path.relative_to(folder))
    )


def is_one_export(folder: Path) -> bool:
    """Whether this is the folder in which Empatica, Fitbit or Apple put one person's many files."""
    return any(_VENDORS_NAMES.fullmatch(child.name) for child in folder.iterdir())


def members(packed: Export) -> Iterator[Export]:
    """The files in a zip. Nothing is unpacked to disk, and each can be opened until the next is asked for."""
    with packed.open() as stream, zipfile.ZipFile(stream) as archive:
        _require_modest(packed, archive, MAX_UNPACKED_BYTES)
        entries = {entry.filename: entry for entry in archive.infolist() if not entry.is_dir()}

        def member(name: str) -> Export | None:
            if name not in entries:
                return None
            return Export(
                f"{packed.name}/{name}",
                entries[name].file_size,
                partial(archive.open, entries[name]),
                contained=True,
                sibling=lambda suffix: member(str(PurePosixPath(name).with_suffix(suffix))),
            )

        for name in sorted(entries):
            if not is_clutter(PurePosixPath(name)) and (export := member(name)):
                yield export


def _require_modest(packed: Export, archive: zipfile.ZipFile, limit_bytes: int) -> None:
    # zipfile stops at each member's declared size, so the declared sizes can be trusted.
    entries = archive.infolist()
    size = sum(entry.file_size for entry in entries)
    require(
        size <= min(limit_bytes, max(GB // 10, packed.size * MAX_PACKING_RATIO))
        and len(entries) <= MAX_MEMBERS,
        f"{packed.name} unpacks to {size / GB:.2f} GB in {len(entries)} files. The limits are "
        f"{limit_bytes // GB} GB, {MAX_PACKING_RATIO} times the packed size and {MAX_MEMBERS} files. "
        "Unpack it and pass the files that you need.",
    )
    require(
        not any(entry.flag_bits & 1 for entry in entries),
        f"{packed.name} is protected by a password. Unpack it and pass the folder.",
    )
