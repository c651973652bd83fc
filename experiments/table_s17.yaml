# @package _global_
# The paper's comparison of cardiomyopathy groupings, with its AdaBoost.
defaults:
  - override /calibration: none

search:
  pruner: none # the paper ran every trial to its end

grouping:
  selection:
    rule: paper

hydra:
  sweeper:
    params:
      grouping: cm,hcm,dcm,myh7_hcm,myh7_dcm,mybpc3_hcm
