# Figures as printed in Zhang et al., Genetics in Medicine 2021, and its supplement.
# A row lists one figure for each column; "-" stands where the paper prints none. A column "p"
# holds the bound that the paper's significance mark stands for.
# An erratum gives [row, column, what the data give], so a fault that moves that value still shows.
# "explained" does the same for a difference that need be no error of the paper's.

Table 1:
  title: Hold-out calls at 90% certainty (%)
  columns: &holdout [cm CardioBoost, cm M-CAP, cm REVEL, cm p,
                     arrhythmia CardioBoost, arrhythmia M-CAP, arrhythmia REVEL, arrhythmia p]
  rows:
    overall accuracy:    63.3 28.4 17.4 ≤0.001  81.2 30.5 37   ≤0.001
    confident share:     70.2 33.9 22   ≤0.001  88.3 33.8 40.3 ≤0.001
    confident accuracy:  90.2 83.8 79.2 -       91.9 90.4 91.9 -
    indeterminate share: 29.8 66.1 78   ≤0.001  11.7 66.2 59.7 ≤0.001
    TPR:                 69.5 41.5 28   ≤0.001  83.3 48.8 65.5 ≤0.001
    PPV:                 86.3 81.7 76.7 -       90.9 91.1 91.7 -
    TNR:                 56   13   5    ≤0.001  78.6 8.6  2.9  ≤0.001
    NPV:                 96.6 92.9 100  -       93.2 85.7 100  -

Table 2:
  title: Additional test sets called rightly at 90% certainty (%)
  columns: &additional [n, CardioBoost, M-CAP, REVEL, p]
  rows:
    cm SHaRe:              129  62.0 37.2 24.0 ≤0.001
    cm ClinVar:            15   66.7 40.0 53.3 -
    cm HGMD:               145  41.4 22.1 22.8 ≤0.001
    cm gnomAD:             2003 51.5 20.3 5.6  ≤0.001
    arrhythmia OMGL:       77   88.3 59.7 68.8 ≤0.001
    arrhythmia HGMD:       138  72.5 39.9 52.9 ≤0.001
    arrhythmia gnomAD:     1237 64.3 9.8  2.8  ≤0.001
    arrhythmia calmodulin: 576  29.0 0.3  4.2  ≤0.001
  not_computable: &calmodulin
    - {names: [arrhythmia calmodulin], reason: The labels drawn from the scan are not distributed.}

Figure 2:
  title: Ranking on the hold-out
  columns: [cm, arrhythmia]
  rows:
    PR-AUC:                      0.91      0.96
    largest p for PR-AUC:        ≤0.005    -
    largest DeLong p:            ≤0.000005 -
    largest p for Brier score:   ≤0.005    ≤0.02

# The text does not say which test gave each p-value. The other test gives 3e-16 and 0.025.
Figure 3:
  title: Outcomes in the SHaRe registry
  columns: [value]
  rows:
    patients with a variant: "803"
    genotype-negative patients: "1927"
    hazard ratio, disease-causing against genotype-negative: "1.9"
    log-rank p, disease-causing against genotype-negative: ≤2e-16
    hazard ratio, disease-causing against benign: "1.7"
    Cox p, disease-causing against benign: "0.03"
    risk by 60, disease-causing (%): 54(46–59)
    risk by 60, genotype-negative (%): 33(30–35)
  errata:
    - reason: The data give 53.1%.
      cells: [["risk by 60, disease-causing (%)", value, "53.1"]]
    - reason: The paper cuts 1.97 short instead of rounding it.
      cells: [["hazard ratio, disease-causing against genotype-negative", value, "1.97"]]

Figure S1:
  title: Outcomes by the calls of M-CAP and REVEL
  columns: [M-CAP, REVEL]
  rows:
    log-rank p, disease-causing against benign: 0.31 0.30

Figure S2:
  title: Accuracy of confident calls by gene (%)
  columns: [cm, arrhythmia]
  rows:
    all genes: 90.2 91.9

Predictive values:
  title: PPV and NPV in other settings, from the text (%)
  columns: [cm diagnostic series, cm general population,
            arrhythmia diagnostic series, arrhythmia general population]
  rows:
    pathogenic share: 60 1    71 0.4
    PPV:              89 5    95 3
    NPV:              96 99.9 87 99.9
  errata:
    - reason: The paper cuts these short instead of rounding them to 100.0.
      cells: [[NPV, cm general population, "99.97"], [NPV, arrhythmia general population, "99.98"]]
  explained:
    - reason: The paper gives the share as approximate, and its burdens only to whole per cent.
      cells:
        - [pathogenic share, cm diagnostic series, "59.3"]
        - [pathogenic share, arrhythmia diagnostic series, "72.2"]

Table S3:
  title: Variants in each set
  columns: [cm pathogenic, cm benign, cm total,
            arrhythmia pathogenic, arrhythmia benign, arrhythmia total]
  rows:
    training: 238 202 440 168 158 326
    test:     118 100 218 84  79  163
    total:    356 302 658 252 237 489
  errata:
    - reason: The files hold 308 and 154 arrhythmia variants, as Table S5 says.
      cells:
        - [training, arrhythmia benign, "140"]
        - [training, arrhythmia total, "308"]
        - [test, arrhythmia benign, "70"]
        - [test, arrhythmia total, "154"]
        - [total, arrhythmia benign, "210"]
        - [total, arrhythmia total, "462"]

Table S4:
  title: Cardiomyopathy variants by gene
  columns: &counts [training benign, training pathogenic, test benign, test pathogenic]
  rows:
    ACTC1:  0   2   1   0
    DES:    13  3   4   0
    GLA:    5   5   3   3
    LAMP2:  5   2   1   0
    LMNA:   6   10  5   7
    MYBPC3: 47  19  27  14
    MYH7:   25  125 13  64
    MYL2:   1   11  1   1
    MYL3:   4   3   2   1
    PLN:    1   2   1   0
    PRKAG2: 14  2   7   2
    PTPN11: 8   1   2   1
    SCN5A:  55  2   27  0
    TNNI3:  6   23  4   8
    TNNT2:  8   14  2   8
    TPM1:   4   14  0   9
    total:  202 238 100 118

Table S5:
  title: Arrhythmia variants by gene
  columns: *counts
  rows:
    CACNA1C: 37  4   19 3
    CALM1:   0   5   0  1
    CALM2:   0   4   0  6
    CALM3:   0   3   0  0
    KCNH2:   33  54  19 22
    KCNQ1:   12  55  6  31
    SCN5A:   58  43  26 21
    total:   140 168 70 84

Table S7:
  title: Nested cross-validation for cardiomyopathies (areas in %)
  columns: &nested [PR-AUC, ROC-AUC, Brier, MCC]
  rows:
    elastic_net:   90 88 0.15 0.10
    cart:          83 81 0.18 0.43
    random_forest: 90 89 0.14 0.36
    bart:          91 89 0.14 0.38
    xgboost:       90 87 0.15 0.51
    gbm:           87 87 0.15 0.43
    adaboost:      90 88 0.14 0.58
    knn:           89 88 0.15 0.43
    svm:           89 87 0.14 0.36
    M-CAP:         80 79 0.19 0.35
    REVEL:         79 81 0.19 0.25
  not_computable: &nested_runs
    - reason: "The store has no such run: cbexp sweep experiment=select_algorithm search=paper"

Table S8:
  title: Nested cross-validation for arrhythmias (areas in %)
  columns: *nested
  rows:
    elastic_net:   91 91 0.12 0.22
    cart:          82 86 0.14 0.56
    random_forest: 93 92 0.10 0.45
    bart:          93 92 0.11 0.43
    xgboost:       88 90 0.12 0.56
    gbm:           87 89 0.12 0.60
    adaboost:      90 90 0.13 0.65
    knn:           92 91 0.12 0.45
    svm:           92 92 0.10 0.47
    M-CAP:         81 85 0.16 0.38
    REVEL:         89 90 0.17 0.59
  errata:
    - reason: The authors' own saved result is 0.53.
      cells: [[gbm, MCC, null]]
  explained:
    - reason: On the authors' folds, ten trees give 88 to 92 as the rate and the imputation vary.
      cells: [[xgboost, PR-AUC, "92"]]
  not_computable: *nested_runs

Table S9:
  title: Brier scores on the hold-out
  columns: [cm, arrhythmia]
  rows:
    CardioBoost: 0.12 0.09
    M-CAP:       0.20 0.17
    REVEL:       0.19 0.17
    PrimateAI:   0.21 0.18
  errata:
    - reason: The paper cuts 0.0997 short instead of rounding it.
      cells: [[CardioBoost, arrhythmia, "0.0997"]]
  not_computable:
    - {names: [PrimateAI], reason: PrimateAI's scores are not distributed.}

Table S10:
  title: Unseen and seen cardiomyopathy variants (%)
  columns: &seen [unseen CardioBoost, unseen M-CAP, unseen REVEL,
                  seen CardioBoost, seen M-CAP, seen REVEL]
  rows:
    pathogenic variants: 41    -     -    77   -    -
    benign variants:     24    -     -    76   -    -
    PR-AUC:              90.2  80.2  73.8 91.8 78.6 76.7
    ROC-AUC:             86.3  71.1  70.2 92.1 79.8 81.9
    Brier:               13.4  21.5  19.5 11.8 19.0 19.2
    overall accuracy:    60.0  30.8  12.3 64.7 27.5 19.6
    confident share:     69.2  40.0  20.0 70.6 31.4 22.9
    confident accuracy:  86.7  76.9  61.5 91.7 87.5 85.7
    indeterminate share: 30.8  60.0  80.0 29.4 68.6 77.1
    TPR:                 70.7  43.9  19.5 68.8 40.3 32.5
    PPV:                 82.9  75.0  61.5 88.3 86.1 83.3
    TNR:                 41.7  8.3   0.0  60.5 14.5 6.6
    NPV:                 100.0 100.0 -    95.8 91.7 100.0
  not_computable: &adaboost_runs
    - reason: "The store has no such run: cbexp sweep grouping=cm,arrhythmia search=paper"

Table S11:
  title: Unseen and seen arrhythmia variants (%)
  columns: *seen
  rows:
    pathogenic variants: 17   -    -    67   -    -
    benign variants:     18   -    -    52   -    -
    PR-AUC:              94.4 82.2 87.1 96.8 88.6 93.1
    ROC-AUC:             94.1 85.6 86.3 95.0 84.6 92.6
    Brier:               12.2 15.9 20.6 9.3  17.4 16.2
    overall accuracy:    80.0 34.3 28.6 81.5 29.4 39.5
    confident share:     88.6 40.0 34.3 88.2 31.9 42.0
    confident accuracy:  90.3 85.7 83.3 92.4 92.1 94.0
    indeterminate share: 11.4 60.0 65.7 11.8 68.1 58.0
    TPR:                 88.2 70.6 58.8 82.1 43.3 67.2
    PPV:                 88.2 85.7 83.3 91.7 93.5 93.8
    TNR:                 72.2 0.0  0.0  80.8 11.5 3.8
    NPV:                 92.9 -    -    93.3 85.7 100.0
  not_computable: *adaboost_runs

Table S12:
  title: Hold-out calls at 95% certainty (%)
  columns: *holdout
  rows:
    overall accuracy:    54.6 16.5  7.3   ≤0.001  78.6 7.8   22.1  ≤0.001
    confident share:     60.1 18.8  10.1  ≤0.001  85.1 8.4   23.4  ≤0.001
    confident accuracy:  90.8 87.8  72.7  -       92.4 92.3  94.4  -
    indeterminate share: 39.9 81.2  89.9  ≤0.001  14.9 91.6  76.6  ≤0.001
    TPR:                 62.7 24.6  11.9  ≤0.001  79.8 11.9  39.3  ≤0.001
    PPV:                 87.1 85.3  70.0  -       91.8 90.9  93.9  -
    TNR:                 45.0 7.0   2.0   ≤0.001  77.1 2.9   1.4   ≤0.001
    NPV:                 97.8 100.0 100.0 -       93.1 100.0 100.0 -
  errata:
    - reason: The data give 33 of 35.
      cells: [[PPV, arrhythmia REVEL, "94.3"]]

Table S13:
  title: Ultra-rare hold-out variants (%, but for the Brier score)
  columns: *holdout
  rows:
    PR-AUC:              93   85   81   ≤0.05   97   90   95   -
    ROC-AUC:             91   79   79   ≤0.001  95   86   93   -
    Brier:               0.11 0.18 0.17 ≤0.05   0.09 0.15 0.14 -
    overall accuracy:    64.9 30.9 19.7 ≤0.001  83.6 33.6 42.5 ≤0.001
    confident share:     71.3 35.6 22.9 ≤0.001  93.3 93.8 95   ≤0.001
    confident accuracy:  91.0 86.6 86   -       93.3 93.8 95   -
    indeterminate share: 28.7 64.4 77.1 ≤0.001  6.7  65.2 53.3 ≤0.001
    TPR:                 70.1 41.9 28.2 ≤0.001  85.4 50   67.1 ≤0.001
    PPV:                 89.1 86   84.6 -       94.6 95.3 94.8 -
    TNR:                 56.3 12.7 5.6  ≤0.001  80.8 7.7  3.8  ≤0.001
    NPV:                 95.2 90   100  -       91.3 80   100  -
  errata:
    - reason: The printed confident share repeats the row below it, and the indeterminate share is off too.
      cells:
        - [confident share, arrhythmia CardioBoost, "89.6"]
        - [confident share, arrhythmia M-CAP, "35.8"]
        - [confident share, arrhythmia REVEL, "44.8"]
        - [indeterminate share, arrhythmia CardioBoost, "10.4"]
        - [indeterminate share, arrhythmia M-CAP, "64.2"]
        - [indeterminate share, arrhythmia REVEL, "55.2"]

Table S14:
  title: Additional test sets called rightly at 95% certainty (%)
  columns: *additional
  rows:
    cm SHaRe:              129  51.2 19.4 6.2  ≤0.001
    cm ClinVar:            15   60.0 13.3 6.7  ≤0.05
    cm HGMD:               145  33.8 9.0  6.9  ≤0.001
    cm gnomAD:             2003 44.2 9.9  2.6  ≤0.001
    arrhythmia OMGL:       77   87.0 23.4 28.6 ≤0.001
    arrhythmia HGMD:       138  71.0 18.8 23.9 ≤0.001
    arrhythmia gnomAD:     1237 61.3 4.3  1.2  ≤0.001
    arrhythmia calmodulin: 576  25.7 0    0.3  ≤0.001
  not_computable: *calmodulin

Table S15:
  title: Ultra-rare variants of the additional sets called rightly at 90% certainty (%)
  columns: *additional
  rows:
    cm SHaRe:              129  62.0 37.2 24.0 ≤0.001
    cm ClinVar:            14   71.4 42.9 57.1 ≤0.05
    cm HGMD:               143  42.0 22.4 23.1 ≤0.001
    cm gnomAD:             1999 51.5 20.3 5.7  ≤0.001
    arrhythmia OMGL:       77   88.3 59.7 68.8 ≤0.001
    arrhythmia HGMD:       138  72.5 39.9 52.9 ≤0.001
    arrhythmia gnomAD:     1232 64.4 9.8  2.8  ≤0.001
    arrhythmia calmodulin: 576  29.0 0.3  4.2  ≤0.001
  errata:
    - reason: The paper prints these sets without the frequency filter.
      cells:
        - [arrhythmia OMGL, n, "76"]
        - [arrhythmia OMGL, CardioBoost, "89.5"]
        - [arrhythmia OMGL, M-CAP, "60.5"]
        - [arrhythmia OMGL, REVEL, "69.7"]
        - [arrhythmia HGMD, n, "137"]
        - [arrhythmia HGMD, CardioBoost, "73.0"]
        - [arrhythmia HGMD, M-CAP, "40.1"]
        - [arrhythmia HGMD, REVEL, "53.3"]
  explained:
    - reason: CardioBoost and REVEL disagree on four variants, three to one, which gives p = 5/16.
      cells: [[cm ClinVar, p, "0.3"]]
  not_computable: *calmodulin

Table S16:
  title: Odds ratios in SHaRe against gnomAD
  columns: [all variants, disease-causing, benign,
            M-CAP disease-causing, M-CAP benign, REVEL disease-causing, REVEL benign]
  rows:
    MYH7:   14.5(13.4–15.7) 14.7(12.9–16.7) 1.2(0.7–1.9) 14.8(12.9–16.9) - 15.9(13.1–19.2) -
    TNNI3:  12.6(10.1–15.9) 14.0(6.1–32.3) 3.3(1.7–6.4) 1.0(1–1.1) 4.7(1.6–14) 12.1(4–35.9) 1.0(1–1.1)
    TPM1:   11.2(8.2–15.3) 33.7(18.3–62.2) 1.4(0.5–3.8) 1.0(1–1.1) 0.5(0.1–3.6) 38.9(5.9–256.6) -
    ACTC1:  11.2(6.9–18.2) 15.2(8.2–28.3) 1.0(1–1.1) 1.0(1–1.1) 1.0(1–1.1) 19.8(9.4–42) -
    TNNT2:  6.0(4.8–7.5) 17.7(10.1–31.1) 2.8(1.5–5.1) 1.0(1–1.1) 1.0(0.1–7.1) 25.8(3.3–199.1) 28.9(5.2–161.6)
    MYBPC3: 5.6(5.1–6.0) 55.1(41–74.1) 1.2(0.9–1.4) 1.0(1–1.1) 0.7(0.4–1.1) 12.8(7.6–21.8) 1.2(0.8–1.8)
    MYL2:   5.2(4.0–6.9) 3.8(2.0–7.5) 1.0(0.9–1.1) 1.0(1–1.1) 0.2(0–1.6) 1.7(0.4–7) 1.0(1–1.1)
    MYL3:   2.7(1.9–3.8) 7.9(3.5–17.8) 0.8(0.4–1.9) 1.0(1–1.1) 0.3(0–2.2) 19.4(8.3–45.4) -
  errata:
    - reason: No case carries such a variant. The paper adds 0.5 to a frequency instead of a count.
      cells: [[ACTC1, benign, "0.00"], [MYL2, benign, "0.00"]]
  not_computable:
    - names: [M-CAP disease-causing, M-CAP benign, REVEL disease-causing, REVEL benign]
      reason: The controls' M-CAP and REVEL scores are not distributed.

Table S17:
  title: Hold-out PR-AUC of the alternative groupings (%)
  columns: [training variants, PR-AUC]
  rows:
    cm:         440 91
    hcm:        348 79
    dcm:        309 48
    myh7_hcm:   152 87
    myh7_dcm:   152 35
    mybpc3_hcm: 106 76
  errata:
    - reason: The paper used a 348/173 split that is not the one it distributes.
      cells: [[hcm, training variants, "347"], [hcm, PR-AUC, null]]
    - reason: The authors' saved model gives 25. Nine positives decide it.
      cells: [[myh7_dcm, PR-AUC, null]]
    - reason: The paper trained on its own 35 hold-out variants, and scaled the columns one place off.
      cells: [[mybpc3_hcm, training variants, "71"], [mybpc3_hcm, PR-AUC, null]]
  not_computable:
    - reason: "The store has no such run: cbexp sweep experiment=table_s17 search=paper"
