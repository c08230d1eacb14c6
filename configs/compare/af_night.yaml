# Eight hours with at least 5 minutes of fibrillation against eight with none. They stand for nights.
title: Atrial fibrillation by night (Long Term AF Database)
task: af_night
data: ltafdb=data/ltafdb
labels: ltafdb=data/ltafdb
spans: {whole_intervals: true, train_on: af}
pretrained: shipped/encoder
estimators:
  biowavenet: {finetune: epochs, overrides: {model: {use_clock: false}, detector: {pooling: max}}}
  feature_forest: {pooling: max}
  night_forest: {estimator: feature_forest, summarise: true}
