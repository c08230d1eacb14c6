# The paper's ablations, at the `tiny` size. Every run trains on the same number of tokens.
seeds: 3
people: 640
shared:
  model.oscillator.companions: 3
  model.oscillator.zeitgeber_channels:
    [light_lux, activity_counts, acc_net_g, steps, heart_rate_bpm, rmssd_ms, skin_temp_c, spo2_pct]
  crops.long_every: 1000
  optimizer.batch_size: 4
  validation_share: 0
finetune: {optimizer.steps: 160, model.oscillator.tether_per_hour: 0}
# The validation people come from the two sources with light.
pretrain: {optimizer.steps: 49, crops.days: 4, source_weights: {insomnia: 0, melidos: 0, simulated: 70}}
from_scratch:
  whole: {}
  K = 0: {model.oscillator.coupling_per_hour: 0, model.oscillator.companions: 0}
  sinusoidal positions:
    model.oscillator.coupling_per_hour: 0
    model.oscillator.companions: 0
    model.oscillator.frequencies: paper
    model.oscillator.frequency_ratio: 1.0e-8
  only light and movement entrain:
    model.oscillator.zeitgeber_channels: [light_lux, activity_counts, acc_net_g, steps]
  no companions: {model.oscillator.companions: 0}
  tethered companions: {model.oscillator.tether_per_hour: 0.006}
  no gate: {model.phase_gate: false}
  no ultradian heads: {model.heads: 2, model.scales: [circadian, daily]}
  no circadian heads: {model.heads: 2, model.scales: [ultradian, daily]}
  no daily heads: {model.heads: 2, model.scales: [ultradian, circadian]}
# These give up as many fine-tuning tokens as they spend on pretraining.
pretrained:
  CCA and MSM: {}
  no CCA: {objective.cca_weight: 0}
  no MSM: {objective.msm_weight: 0}
