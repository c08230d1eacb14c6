# An AHI above 15 against one below 5. Patients' recordings are longer, so all are cut to the shortest.
title: Sleep apnea by night (Apnea-ECG)
task: osa
data: apnea=data/apnea
labels: apnea=data/apnea
spans: {train_on: apnea, first_hours: 6.5, covariates: [age, bmi]}
pretrained: shipped/encoder
baselines: [feature_forest]
estimators:
  biowavenet: {finetune: epochs, overrides: {model: {use_clock: false}}}
  night_forest: {estimator: feature_forest, summarise: true}
  bmi: {estimator: covariates, names: [bmi]}
  age: {estimator: covariates, names: [age]}
