"""AdaBoost on cm beside R's `ada` and scikit-learn, by CPU time. Needs `Rscript` with `ada`."""

import shutil

import numpy as np
from jobs import command, measured, scratch_folder
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from cbexp.algorithms.adaboost import AdaBoost
from cbexp.workflows.sweep import prepare

NUS = [0.1, 0.3, 0.5, 0.7, 0.9]
MANY_ROWS = 42_411
REPEATS = 10
R_SCRIPT = f"""
suppressMessages(library(ada))
train <- read.csv("train.csv", header = FALSE); valid <- read.csv("valid.csv", header = FALSE)
train$V1 <- factor(train$V1)
cpu <- function(work) sum(system.time(work)[1:2])
fit <- function(nu) predict(model <<- ada(V1 ~ ., train, nu = nu), valid, type = "probs")
invisible(fit(0.5))
fitting <- cpu(for (nu in c({str(NUS)[1:-1]})) fit(nu)) / {len(NUS)}
invisible(fit(0.207))
many <- valid[rep_len(seq_len(nrow(valid)), {MANY_ROWS}), ]
cat(fitting, cpu(predict(model, many, type = "probs")))
"""


def main() -> None:
    if not shutil.which("Rscript"):
        raise SystemExit("Rscript is not on PATH. conda-forge's r-ada provides it.")
    [cell] = prepare("run", ["grouping=cm"], ()).cells
    recipe, (fit, validation) = cell.recipe, cell.folds[-1].inner[0]
    transformer, features = recipe.fit_transformer({}, fit)
    labels, valid = recipe.labels[fit], transformer.transform(recipe.rows_to_score(validation))
    many = np.resize(valid, (MANY_ROWS, valid.shape[1]))

    model = AdaBoost(0.207, random_state=0).fit(features, labels)
    model.predict_proba(many)  # Loads the compiled kernels.
    with measured() as scoring:
        for _ in range(REPEATS):
            model.predict_proba(many)
    folds = [AdaBoost(random_state=s).prepare_fold(features, labels, valid) for s in range(REPEATS)]
    with measured() as prepared:
        for fold in folds:
            fold.score_trials([{"nu": nu} for nu in NUS])
    with measured() as alone:
        for seed, nu in enumerate(NUS * REPEATS):
            AdaBoost(nu, random_state=seed).fit(features, labels).predict_proba(valid)
    with measured() as scikit:
        for nu in NUS:
            tree = DecisionTreeClassifier(max_leaf_nodes=10)
            peer = AdaBoostClassifier(tree, n_estimators=50, learning_rate=nu)
            peer.fit(features, labels).predict_proba(valid)
    with scratch_folder():
        np.savetxt("train.csv", np.c_[labels, features], delimiter=",")
        np.savetxt("valid.csv", np.c_[recipe.labels[validation], valid], delimiter=",")
        r_fit, r_scoring = map(float, command("Rscript", "-e", R_SCRIPT.strip()).split())

    scikit_fit = scikit.cpu / len(NUS)
    print(f"Fit {len(fit)} rows and score {len(valid)}")
    print(f"  R ada {r_fit * 1e3:.0f} ms, scikit-learn {scikit_fit * 1e3:.0f} ms")
    for title, cost in {"on a prepared fold": prepared, "sorting included": alone}.items():
        ours = cost.cpu / (len(NUS) * REPEATS)
        ratios = f"{r_fit / ours:.0f}x R, {scikit_fit / ours:.0f}x scikit-learn"
        print(f"  cbexp {title}: {ours * 1e3:.1f} ms, {ratios}")
    ours = scoring.cpu / REPEATS
    print(f"Score {MANY_ROWS:,} rows")
    print(f"  R ada {r_scoring * 1e3:.0f} ms, cbexp {ours * 1e3:.1f} ms, {r_scoring / ours:.0f}x")


if __name__ == "__main__":
    main()
