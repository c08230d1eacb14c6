"""What a fine-tuning run was given: noted in the model against leaks, and in the run's folder for resuming."""

import hashlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from safetensors.torch import save

from biowavenet.chronobiology.labelled import Member
from biowavenet.errors import require
from biowavenet.model.files import Model
from biowavenet.recording.identity import name_hash


def note_inputs(
    model: Model, people: Sequence[Member], targets: Iterable[np.ndarray], pretrained: object
) -> dict[str, Any]:
    """Record the people and their channels in the model, and return what identifies the inputs to `train`."""
    channels = model.encoder.config.channels
    measured = {name for person in people for name in person.recording.channels}
    model.trained_channels = tuple(name for name in channels if name in measured)
    require(
        model.trained_channels, f"The recordings have none of the model's channels ({', '.join(channels)})."
    )
    seen, labels = {digest for person in people for digest in person.identity_hashes()}, hashlib.sha256()
    for values in targets:
        labels.update(values.tobytes())
    model.seen["fine-tuning"] = model.seen.get("fine-tuning", set()) | seen
    return {
        "people": len(people),
        "content": name_hash(repr(sorted(seen))),
        "labels": labels.hexdigest()[:16],
        "pretrained": pretrained and hashlib.sha256(save(model.encoder.state_dict())).hexdigest()[:16],
    }
