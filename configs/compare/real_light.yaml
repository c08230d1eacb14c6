# Real light and activity. The reference is a pacemaker model on that light, so agreement shows imitation.
title: Real light and activity against a pacemaker model
data: [insomnia=data/insomnia, melidos=data/melidos]
derive: {reference: pacemaker}
split: holdout
modality: M5
pretrained: shipped/phase
estimators:
  biowavenet: {finetune: adapt}
  biowavenet_blind: {estimator: biowavenet, model: null, finetune: blind, window_min: 480}
  sleep_midpoint: {}
  pacemaker: {}
  strong_trees: {trees: 200}  # better here than the default, on people outside the held-out fifth
  random_forest: {}
  gradient_boosting: {}
  lstm: &network {step_min: 15, hidden_sizes: [128], max_epochs: 60, windows_per_epoch: 4096}
  cnn_lstm: *network
  # These know nothing from before the window, as biowavenet_blind does; the others scale by the person's past.
  lstm_window_only: {<<: *network, estimator: lstm, preprocessing: window}
  cnn_lstm_window_only: {<<: *network, estimator: cnn_lstm, preprocessing: window}
  random_forest_window_only: {estimator: random_forest, preprocessing: window}
