# Yes-or-no labels on intervals, such as episodes. Eight hours show the head a person's own baseline.
optimizer: {steps: 120, batch_size: 12, learning_rate: 2.0e-2, weight_decay: 0.5}
detector: {window_hours: 8}
