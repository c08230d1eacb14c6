# Day work, night and rotating shifts and jet lag, against the simulator's true phase.
title: Simulated disrupted schedules
simulate: {people: 400, days: 10, seed: 9002, channels: [light_lux, activity_counts, acc_net_g]}
split: holdout
modality: M5
pretrained: shipped/phase
estimators:
  biowavenet: {finetune: adapt}
  biowavenet_blind: {estimator: biowavenet, model: null, finetune: blind, window_min: 480}
  sleep_midpoint: {}
  pacemaker: {}
  random_forest: {}
  gradient_boosting: {}
  lstm: &network {step_min: 15, hidden_sizes: [128], max_epochs: 40, windows_per_epoch: 8192}
  cnn_lstm: *network
  # These know nothing from before the window, as biowavenet_blind does; the others scale by the person's past.
  lstm_window_only: {<<: *network, estimator: lstm, preprocessing: window}
  cnn_lstm_window_only: {<<: *network, estimator: cnn_lstm, preprocessing: window}
  random_forest_window_only: {estimator: random_forest, preprocessing: window}
