# HRV forecasts from a few dozen people.
task: hrv
optimizer: {steps: 150, batch_size: 8, learning_rate: 2.0e-2, weight_decay: 1.0}
crops: {days: 8, long_days: 14, long_every: 8}
validation_share: 0.0
