# One yes-or-no label for each person or night. That is too little to train an encoder, so give --pretrained.
optimizer: {steps: 80, batch_size: 16, learning_rate: 2.0e-2, weight_decay: 0.5}
frozen: true
