# The shipped phase model: thousands of people on varied devices. `python -m scripts.shipped` runs it.
optimizer: {steps: 7600, batch_size: 8, learning_rate: 5.0e-3, weight_decay: 0.05}
model: {oscillator: {tether_per_hour: 0.006}}  # a memory of a week
crops: {long_every: 6}
channel_dropout: 0.1
clock_dropout: 0.25
history_dropout: 0.2
validation_share: 0
calibration_share: 0  # a cohort of its own calibrates it afterwards
