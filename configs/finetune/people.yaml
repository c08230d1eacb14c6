# One label for each person or night, and recordings of days.
optimizer: {steps: 100, batch_size: 16, learning_rate: 1.0e-3, weight_decay: 0.1}
