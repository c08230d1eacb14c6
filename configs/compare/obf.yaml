# Wrist activity of patients against their own study's controls. Also --task schizophrenia and --task adhd.
task: depression
data: obf=data/obf
labels: obf=data/obf
spans: {covariates: [age, male]}
pretrained: shipped/encoder
estimators:
  biowavenet: {finetune: people}
