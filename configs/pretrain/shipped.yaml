# The shipped encoder. `python -m scripts.shipped` runs it.
model:
  oscillator:
    companions: 3
    # With heart rate alone, an oscillator that only light and movement entrain runs free and drifts.
    zeitgeber_channels: [light_lux, activity_counts, acc_net_g, steps, heart_rate_bpm, rmssd_ms, skin_temp_c, spo2_pct]
optimizer: {steps: 900, batch_size: 10, learning_rate: 5.0e-3}
crops: {days: 4, long_days: 14, long_every: 16}
source_weights: {nhanes: 3, simulated: 3, insomnia: 1.5, ssaqs: 1.5, hupa: 1, melidos: 0.7}
validation_share: 0.01
