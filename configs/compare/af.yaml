# Atrial fibrillation against every other rhythm, from heart rate and RMSSD by the minute. There is no clock.
title: Atrial fibrillation by 5 minutes (Long Term AF Database)
task: af
data: ltafdb=data/ltafdb
labels: ltafdb=data/ltafdb
pretrained: shipped/encoder
estimators:
  biowavenet: {finetune: epochs, overrides: {model: {use_clock: false}}}
