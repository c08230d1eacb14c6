"""Results as Markdown tables, and their places in the speed page."""

import re
from collections.abc import Sequence
from typing import Any

Row = dict[str, Any]


def comparison(name: str, ours_s: float, peer: str, peer_s: float) -> Row:
    """A ratio above 1 means that we are faster."""
    return {"name": name, "peer": peer, "ratio": peer_s / ours_s, "ours_s": ours_s, "peer_s": peer_s}


def duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def markdown(rows: Sequence[Row]) -> str:
    """Comparisons get the same five columns everywhere. Other rows are shown as they are."""
    shown = [
        {
            "Work": row["name"],
            "BioWaveNet": duration(row["ours_s"]),
            "Peer": row["peer"],
            "Peer's time": duration(row["peer_s"]),
            "Ratio": f"{row['ratio']:.3g}x",
        }
        if "ratio" in row
        else row
        for row in rows
    ]
    lines = [shown[0].keys(), ["---"] * len(shown[0]), *(row.values() for row in shown)]
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in lines)


def with_table(page: str, part: str, table: str) -> str:
    """The page with this table in place of the paragraph after the comment `<!-- part -->`."""
    changed, count = re.subn(rf"(<!-- {part} -->\n\n)(.+\n)+", lambda found: f"{found[1]}{table}\n", page)
    if count != 1:
        raise ValueError(f"The page must have one `<!-- {part} -->`, then a blank line and a table.")
    return changed
