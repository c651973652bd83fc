"""The command, the Python call, MLflow's pyfunc and its server give the scores of the run."""

import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import requests
from mlflow.pyfunc import scoring_server
from support import SIMULATED, free_port, logged_table, mlflow_model, serving

import cbexp
from cbexp.tracking.location import store_location
from cbexp.workflows.sweep import prepare

SMALL = (*SIMULATED, "data.scale=0.3", "search.outer_folds=2", "search.trials=1")
CONFIGS = Path(__file__).parents[3] / "conf" / "algorithm"
ALGORITHMS = sorted(path.stem for path in CONFIGS.glob("*.yaml") if "carpe" not in path.stem)
CHEAPER = {"bart": ["+algorithm.estimator.n_trees=5"]}


def trained(algorithm):
    """A run, its hold-out rows, and the scores that it logged for them."""
    overrides = [*SMALL, f"algorithm={algorithm}", *CHEAPER.get(algorithm, [])]
    run = cbexp.run(*overrides)["run_id"][0]
    rows = prepare("run", overrides, ()).cells[0].dataset.part("holdout")
    logged = logged_table(run).query("part == 'holdout'").set_index("id")["score"]
    return run, rows.reset_index(drop=True), logged[rows["id"]].to_numpy()


def as_request(rows):
    return {"dataframe_split": json.loads(rows.to_json(orient="split", double_precision=15))}


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_algorithm_scores_alike_through_every_interface(project, cli, algorithm):
    run, rows, logged = trained(algorithm)
    rows.to_csv("in.csv", index=False)
    assert cli("predict", "in.csv", "--model", run, "-o", "out.csv")[0] == 0
    pyfunc = mlflow_model(run)
    schema = pyfunc.metadata.get_input_schema()
    inputs = rows[schema.input_names()]
    # What the server does with a request. One test below starts the server itself.
    answer = scoring_server.invocations(
        json.dumps(as_request(inputs)), "application/json", pyfunc, schema
    )
    for results in [
        pd.read_csv("out.csv"),
        cbexp.predict(rows, run),
        pyfunc.predict(inputs),
        pd.DataFrame(json.loads(answer.response)["predictions"]),
    ]:
        np.testing.assert_allclose(results["score"], logged, rtol=1e-9)


@pytest.mark.slow
def test_mlflow_models_serve_gives_the_scores_of_the_run(project):
    run, rows, logged = trained("adaboost")
    # MLflow looks for Docker on the PATH, and needs only a shell and this environment.
    Path("bin").mkdir()
    Path("bin/bash").symlink_to(shutil.which("bash"))
    path = os.pathsep.join([str(Path(sys.executable).parent), str(project / "bin")])
    environment = {**os.environ, "PATH": path, "MLFLOW_TRACKING_URI": store_location().uri}
    port = free_port()
    command = [sys.executable, "-m", "mlflow", "models", "serve", "-m", f"runs:/{run}/model"]
    command += ["--env-manager", "local", "--host", "127.0.0.1", "--port", str(port)]
    inputs = rows[list(cbexp.load_model(run).model.inputs)]
    with serving(command, port, environment) as url:
        answer = requests.post(f"{url}/invocations", json=as_request(inputs), timeout=60).json()
    np.testing.assert_allclose([row["score"] for row in answer["predictions"]], logged, rtol=1e-9)


def test_mlflow_gives_no_score_to_a_variant_without_features(project):
    run, rows, logged = trained("cart")
    model = mlflow_model(run)
    inputs = rows[model.metadata.get_input_schema().input_names()].head(2).copy()
    inputs.iloc[0, 5:] = np.nan
    schema = model.metadata.get_input_schema()
    request = json.dumps(as_request(inputs))
    answer = scoring_server.invocations(request, "application/json", model, schema)
    refused, scored = json.loads(answer.response)["predictions"]
    assert refused == {"score": None, "call": None, "reason": "no features available"}
    assert (scored["score"], scored["reason"]) == (pytest.approx(logged[1]), None)


def test_a_models_requirements_name_where_cbexp_came_from_and_not_an_index(project):
    run, _, _ = trained("cart")
    (listed,) = Path("mlruns").glob(f"artifacts/*/{run}/**/requirements.txt")
    (ours,) = [line for line in listed.read_text().splitlines() if line.startswith("cbexp")]
    assert ours.startswith("cbexp @ file://")


def test_a_simulated_model_says_so_and_needs_no_published_data(project, cli):
    run, rows, logged = trained("cart")
    rows.to_csv("in.csv", index=False)
    assert cli("export", run, "-o", "folder")[0] == 0
    shutil.rmtree("mlruns")
    status, _, err = cli("predict", "in.csv", "--model", "folder", "-o", "out.csv")
    results = pd.read_csv("out.csv")
    assert status == 0 and "trained on simulated data" in err
    assert results["model"].str.contains("SIMULATED").all()
    np.testing.assert_allclose(results["score"], logged)
