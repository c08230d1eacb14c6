# Zero-shot scores and linear probes. For another yes-or-no label, give --task, --data and --labels.
title: Zero-shot scores and linear probes
task: af
data: ltafdb=data/ltafdb
labels: ltafdb=data/ltafdb
estimators:
  zero_shot: {model: shipped/encoder}
  zero_shot_z: {estimator: zero_shot, model: shipped/encoder, components: 0}
  zero_shot_features: {}
  probe_residual: {estimator: linear_probe, model: shipped/encoder}
  probe_z: {estimator: linear_probe, model: shipped/encoder, components: 0}
