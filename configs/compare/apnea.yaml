# Sleep apnea in each 5 minutes, from heart rate and RMSSD by the minute. The nights have no clock.
title: Sleep apnea by 5 minutes (Apnea-ECG)
task: apnea
data: apnea=data/apnea
labels: apnea=data/apnea
spans: {covariates: [age, bmi]}
pretrained: shipped/encoder
estimators:
  biowavenet: {finetune: epochs, overrides: {model: {use_clock: false}}}
