"""Which of a person's earlier epochs stand for what is usual."""

from collections.abc import Iterator

from biowavenet.model.batch import EPOCHS_PER_DAY, EPOCHS_PER_HOUR

MEMORY_EPOCHS = 28 * EPOCHS_PER_DAY


def blocks_with_past(epochs: int) -> Iterator[tuple[slice, slice]]:
    """Blocks of an hour at first and later a day, each with the earlier epochs that it is judged against.

    The past ends a day before the block, or a quarter of the time so far, so that a slow change is not
    compared with its own beginning. Neither depends on how long the recording goes on.
    """
    start = EPOCHS_PER_HOUR
    while start < epochs:
        stop = start + min(max(start // 8, EPOCHS_PER_HOUR), EPOCHS_PER_DAY)
        end = start - min(start // 4, EPOCHS_PER_DAY)
        yield slice(start, min(stop, epochs)), slice(max(0, end - MEMORY_EPOCHS), end)
        start = stop
