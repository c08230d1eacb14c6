# Labels on intervals, such as episodes, scored for each 5 minutes. Short windows suit heart rhythm.
optimizer: {steps: 200, batch_size: 32, learning_rate: 3.0e-3, weight_decay: 0.1}
detector: {window_hours: 2}
