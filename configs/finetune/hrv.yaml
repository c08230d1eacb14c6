# HRV forecasts from a few dozen people: a head on a pretrained encoder, which stays as it is.
task: hrv
frozen: true
optimizer: {steps: 200, batch_size: 16, learning_rate: 2.0e-2, weight_decay: 1.0}
crops: {days: 8, long_days: 14, long_every: 8}
validation_share: 0.0
