# The paper's ablations. Every run trains on the same number of tokens.
seeds: 3
people: 1200
pretrain: {optimizer: {steps: 70, batch_size: 8}, crops: {days: 4, long_every: 1000}, validation_share: 0}
finetune: {optimizer: {steps: 220, batch_size: 8}, crops: {long_every: 1000}}
variants:
  whole: {}
  K = 0: {model: {oscillator: {coupling_per_hour: 0}}}
  sinusoidal positions: {model: {oscillator: {coupling_per_hour: 0, frequencies: paper, frequency_ratio: 1.0e-8}}}
  no gate: {model: {phase_gate: false}}
  no ultradian heads: {model: {heads: 2, scales: [circadian, daily]}}
  no circadian heads: {model: {heads: 2, scales: [ultradian, daily]}}
  no daily heads: {model: {heads: 2, scales: [ultradian, circadian]}}
  # A pretrained run gives up as many fine-tuning tokens as it spent on pretraining.
  CCA and MSM: {objective: {}}
  no CCA: {objective: {cca_weight: 0}}
  no MSM: {objective: {msm_weight: 0}}
