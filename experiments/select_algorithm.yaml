# @package _global_
# The paper's nine algorithms on both diseases, beside M-CAP and REVEL: its Tables S7 and S8.
# Add search=paper for the published spaces and budgets.
defaults:
  - override /calibration: none

search:
  pruner: none # the paper ran every trial to its end

algorithm:
  tune_by: pr_auc

grouping:
  selection:
    rule: paper

hydra:
  sweeper:
    params:
      grouping: cm,arrhythmia
      algorithm: elastic_net,cart,random_forest,bart,xgboost,gbm,adaboost,knn,svm
