"""Self-supervised training: `L = L_CCA + 0.5 L_MSM`."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from biowavenet.model.encoder import Encoder, Encoding
from biowavenet.model.files import Model
from biowavenet.recording.identity import name_hash
from biowavenet.recording.recording import MINUTES_PER_EPOCH
from biowavenet.shards.corpus import Corpus
from biowavenet.training.config import PretrainConfig
from biowavenet.training.contrast import Grid, clock_grid, hard_pairs
from biowavenet.training.losses import Term, info_nce, masked_signal_loss, summed
from biowavenet.training.module import TrainingModule
from biowavenet.training.pretrain_data import VIEWS, PretrainBatch, PretrainBatches
from biowavenet.training.run import train


class PretrainModule(TrainingModule):
    """The encoder with the projections that only pretraining needs."""

    def __init__(self, model: Model, batches: PretrainBatches) -> None:
        objective, shape = batches.config.objective, model.encoder.config
        weights = {
            "cca": objective.cca_weight,
            "cca_cls": objective.cca_weight * objective.cls_weight,
            "msm": objective.msm_weight,
        }
        super().__init__(model, batches, weights)
        self.objective = objective
        if companions := model.encoder.companions:
            # CCA rewards a plain clock, and would make one of each.
            companions.hidden.requires_grad_(False)
            companions.last.requires_grad_(False)
        self.projection = nn.Linear(shape.width, shape.width)
        self.decoder = nn.Linear(shape.width, MINUTES_PER_EPOCH * len(shape.channels))

    def epochs_encoded(self, batch: PretrainBatch) -> int:
        return VIEWS * super().epochs_encoded(batch)

    def terms(self, batch: PretrainBatch) -> dict[str, Term]:
        encoder = self.model.encoder
        encoding, _ = encoder(batch.views(), encoder.initial_state(batch.start_hour.repeat(VIEWS)))
        measured = batch.chunk.observed & batch.worn[..., None]
        predicted = self.decoder(encoding.tokens).view(VIEWS, *measured.shape)
        # The targets are scaled by the population's constants, so no statistic of hidden values is needed.
        msm = masked_signal_loss(
            predicted, encoder.scaler.absolute(batch.chunk), measured, batch.hidden[:, :, :, None]
        )
        with torch.autocast(self.device.type, enabled=False):
            contrast = self._contrast(encoding, batch, has_data=measured.flatten(2).any(-1))
        order = encoding.rhythm.order.detach()
        return {**contrast, "msm": msm, "order_parameter": summed(order, order.isfinite())}

    def _contrast(self, encoding: Encoding, batch: PretrainBatch, has_data: Tensor) -> dict[str, Term]:
        objective = self.objective
        epoch, valid = clock_grid(batch.start_hour, has_data)
        index = epoch.flatten(1).repeat(VIEWS, 1)[..., None].expand(-1, -1, encoding.tokens.shape[-1])
        first, second = normalize(self.projection(encoding.tokens.gather(1, index)), dim=-1).view(
            VIEWS, *epoch.shape, -1
        )
        # A peer from another device would be told apart by the device alone.
        is_peer = (batch.source[:, None] == self.gathered(batch.source)) & (
            batch.group[:, None] != self.gathered(batch.group)
        )
        everyone = Grid(self.gathered(second), self.gathered(valid))
        pairs = hard_pairs(first, Grid(second, valid), everyone, is_peer, batch.seed, objective.negatives)
        losses = info_nce(pairs.positive, pairs.negatives, pairs.usable, objective.temperature)

        one, other = normalize(encoding.cls.float(), dim=-1).chunk(VIEWS)
        cls_losses = info_nce(
            (one * other).sum(-1), one @ self.gathered(other).T, is_peer, objective.temperature
        )

        embeddings = (first.detach() * valid[..., None]).flatten(0, 2)
        moments = embeddings.T @ embeddings
        return {
            "cca": summed(losses, pairs.anchored),
            "cca_cls": summed(cls_losses, is_peer.any(-1) & has_data.any(-1)),
            "similarity_24h": summed(pairs.positive.detach(), pairs.has_opposite),
            "similarity_12h": summed(pairs.negatives[..., 0].detach(), pairs.has_opposite),
            # The participation ratio: 1 when every embedding is the same, the width when they fill the space.
            "embedding_rank": summed(moments.trace().square() / moments.square().sum(), valid.any()),
        }


def pretrain_model(corpus: Corpus, config: PretrainConfig, out: Path) -> Model | None:
    """Train, or go on training, in `out`. Returns the model on the first rank and None on the others."""
    batches = PretrainBatches(corpus, config)
    torch.manual_seed(config.seed)
    model = Model(Encoder(config.model))
    read = corpus.index.iloc[batches.rows]
    model.seen["pretraining"] = set(read["hashes"].explode())
    content = read[["person", "group", "source", "start", "minutes", "hashes"]].to_json()
    return train(PretrainModule(model, batches), out, {"people": len(read), "content": name_hash(content)})
