"""A made-up Apple Health export."""

import io
from datetime import date, timedelta
from pathlib import Path


def write_apple_export(path: Path, days: int) -> Path:
    """A pulse every minute and a walk from two devices every ten, day after day."""
    record = (
        ' <Record type="HKQuantityTypeIdentifier{}" sourceName="{}" sourceVersion="10.1" unit="count" '
        'creationDate="DAY {start} +0100" startDate="DAY {start} +0100" endDate="DAY {end} +0100" value="{}">\n'
        '  <MetadataEntry key="HKMetadataKeyHeartRateMotionContext" value="0"/>\n </Record>\n'
    )
    day = io.StringIO()
    for minute in range(1440):
        start, end = (f"{minute // 60:02}:{minute % 60:02}:{second}" for second in (10, 50))
        day.write(record.format("HeartRate", "Watch", 55 + minute % 40, start=start, end=start))
        for source in ("Watch", "iPhone") if minute % 10 == 0 else ():
            day.write(record.format("StepCount", source, minute % 70, start=start, end=end))
    path.parent.mkdir()
    with path.open("w") as stream:
        stream.write('<?xml version="1.0" encoding="UTF-8"?>\n<HealthData locale="en_GB">\n')
        for number in range(days):
            stream.write(day.getvalue().replace("DAY", str(date(2018, 1, 1) + timedelta(number))))
        stream.write("</HealthData>\n")
    return path
