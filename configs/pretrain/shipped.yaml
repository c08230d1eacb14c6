# The shipped encoder. `python -m scripts.shipped` runs it.
model: {width: 96, layers: 3, heads: 3, oscillator: {companions: 3}}
optimizer: {steps: 1000, batch_size: 16, learning_rate: 4.0e-3}
crops: {days: 4, long_days: 14, long_every: 8}
source_weights: {nhanes: 3, simulated: 3, insomnia: 1.5, ssaqs: 1.5, hupa: 1, melidos: 0.7}
validation_share: 0.01
