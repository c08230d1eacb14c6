# A week of hip activity against a self-reported diagnosis. Also --task sleep_apnea.
task: hay_fever
data: nhanes=data/nhanes-paxraw-d.parquet
labels: nhanes=data/nhanes-labels
spans: {covariates: [age, male]}
split: holdout  # the shipped encoder has seen the other four fifths
pretrained: shipped/encoder
estimators:
  biowavenet: {finetune: people, overrides: {optimizer: {steps: 300}}}
  feature_forest: {leaf_sizes: [5, 25, 100]}
