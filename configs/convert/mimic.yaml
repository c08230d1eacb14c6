# Numerics of the MIMIC-IV Waveform Database (RECORDn.csv, unzipped). Never run on the real set.
# Pass the date and time from the record's .hea file with --start.
ticks_per_s: 999.56  # the counter frequency: the number after the slash in that file's 62.4725/999.56
epoch_s: 0  # a row holds whatever the monitor reported at that moment
columns:
  time: time
  heart_rate_bpm: HR [bpm]
  spo2_pct: SpO2 [%]
