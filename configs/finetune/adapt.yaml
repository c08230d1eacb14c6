# From shipped/phase to dozens of people or more with dense labels: slow enough to keep what it has learned.
optimizer: {steps: 300, batch_size: 8, learning_rate: 1.5e-3, weight_decay: 0.1}
