title: Collaborative model
estimator:
  _target_: cbexp.studies.stress_test.collaborative.CollaborativeClassifier
  network:
    _target_: cbexp.studies.stress_test.network.classifier.NetworkClassifier
    architecture: compact
    learning_rate: 0.02
    epochs: 10
    batch_size: 32
    sequences_per_epoch: 2
    weight_decay: 0.05
    one_cycle: true
    patience: null
    augment: true
  forest:
    _target_: sklearn.ensemble.RandomForestClassifier
    max_depth: 5
    max_features: 2
transformer:
  view: sequences
  lead: V6
  needs_cardiologist: true
seconds_per_fit: 70
