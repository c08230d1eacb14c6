"""What a user can say about files that do not say it themselves."""

from dataclasses import dataclass, field
from typing import Literal

from biowavenet.errors import require
from biowavenet.readers.columns import ALIASES
from biowavenet.recording.samples import Clock
from biowavenet.recording.timeline import MAX_EPOCH_S
from biowavenet.recording.zones import Itinerary

DateOrder = Literal["dmy", "mdy", "ymd"]


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read files. Most need none of this; a file that does is refused with the flag to pass."""

    tz: str | None = None
    """The wearer's time zone, such as Europe/Berlin or UTC+01:00. After travel, add each arrival in its local
    time: Europe/Berlin,2024-03-05T14:00=Asia/Tokyo."""
    clock: Clock = "auto"
    """What stamps without an offset show: local (they follow clock changes), fixed (they keep the offset at
    the start) or utc. By default, what the format does."""
    date_order: DateOrder | None = None
    """The order of day, month and year, where the file's dates leave it open."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, where numbers such as 1,234 leave it open."""
    columns: dict[str, str] = field(default_factory=dict)
    """Your name for any of our columns, such as --columns.core_temp_c Temperature. An empty name leaves
    that column unread."""
    missing: tuple[str | float, ...] = ()
    """Further codes that mean not measured, such as [9999,ERR]."""
    epoch_s: float | None = None
    """How many seconds a plain table's row covers, or 0 for single readings. By default, the rows' spacing."""
    sheet: str | None = None
    """The sheet to read, in a workbook where several hold a table."""
    start: str | None = None
    """When a file without dates began, such as 2024-03-05T22:30: for beat intervals, WFDB records and ticks."""
    ticks_per_s: float | None = None
    """Where a table's time column counts from `start`, how many of its units make a second."""
    keep_off_wrist: bool = False
    """Keep what a device recorded off the wrist, which otherwise becomes missing."""

    def __post_init__(self) -> None:
        self.itinerary()
        for name in self.columns:
            require(
                name in ALIASES,
                f"--columns: {name!r} is none of our columns. Write ours first, as in --columns.light_lux Lux. "
                f"They are {', '.join(ALIASES)}.",
            )
        require(
            self.epoch_s is None or 0 <= self.epoch_s <= MAX_EPOCH_S,
            f"--epoch_s must be from 0 to {MAX_EPOCH_S} seconds.",
        )
        require(
            self.ticks_per_s is None or 0 < self.ticks_per_s <= 1e9,
            "--ticks_per_s must be above 0, such as 1000.",
        )

    def itinerary(self) -> Itinerary | None:
        """`tz`, parsed."""
        return Itinerary.parse(self.tz) if self.tz else None


DEFAULT_OPTIONS = ReadOptions()
