# The next night and 24 hours of RMSSD, forecast at 20:00, beside persistence, an exponential mean and a forest.
# Without the extra `chronos`, add --set '{chronos: false}'. --split kfold needs an encoder that never saw ssaqs.
title: HRV forecasts (SSAQS)
task: hrv
data: ssaqs=data/ssaqs
split: holdout
pretrained: shipped/encoder
estimators:
  biowavenet: {}
  without_encoder: {estimator: biowavenet, overrides: {forecaster: {encoder: false}}}
  encoder_only: {estimator: biowavenet, overrides: {forecaster: {departures: false}}}
  chronos: {}
