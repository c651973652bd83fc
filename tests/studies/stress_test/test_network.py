import copy
import threading
import tracemalloc
from dataclasses import dataclass, replace

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier

from cbexp.model.archive import pack, unpack
from cbexp.studies.stress_test.collaborative import CollaborativeClassifier
from cbexp.studies.stress_test.features import Patients
from cbexp.workflows.parts import stored_parts

torch = pytest.importorskip("torch")

from cbexp.studies.stress_test.network import devices, feeding, training  # noqa: E402
from cbexp.studies.stress_test.network.architectures import (  # noqa: E402
    compact_network,
    published_network,
)
from cbexp.studies.stress_test.network.attribution import expected_gradients  # noqa: E402
from cbexp.studies.stress_test.network.classifier import NetworkClassifier  # noqa: E402
from cbexp.studies.stress_test.network.layout import copy_back, fast_copy  # noqa: E402


@dataclass
class Noise:
    """In place of an ECG: noise whose middle is shifted by the label."""

    seed: int
    shift: float
    sequence_count: int

    def sequence(self, number):
        noise = np.random.default_rng([self.seed, number]).normal(size=(1, 5000))
        noise[:, 1000:4000] += self.shift
        return noise.astype(np.float32)

    def sequences(self):
        return np.stack([self.sequence(number) for number in range(self.sequence_count)])


def cohort(size, sequences=1):
    rng, labels = np.random.default_rng(0), np.arange(size) % 2
    ecgs = [Noise(row, label, sequences) for row, label in enumerate(labels)]
    auxiliary = {"summed_stress_score": labels + 0.0, "stress_type": np.zeros(size)}
    estimates = 0.2 + 0.2 * labels + 0.4 * rng.random(size)
    return Patients(rng.normal(size=(size, 8)), ecgs, estimates, np.arange(size), auxiliary), labels


def compact(**settings):
    defaults = {"epochs": 2, "patience": None, "batch_size": 8, "random_state": 0}
    return NetworkClassifier("compact", **defaults | settings)


def narrow(**settings):
    defaults = {"width": 0.05, "epochs": 2, "patience": None, "batch_size": 4, "random_state": 0}
    return NetworkClassifier(**defaults | settings)


def trainer_of(network, patients, labels, **settings):
    settings = training.NetworkTraining(**{"batch_size": 4} | settings)
    return training.Trainer(network, patients, labels, settings, np.random.default_rng(0))


def test_published_network_has_the_published_sizes():
    network = published_network().eval()
    assert sum(weights.numel() for weights in network.parameters()) == 9_607_656
    shapes = []
    for layer in (network.ecg.stem, *(block.main for block in network.ecg.blocks)):
        layer.register_forward_hook(lambda layer, given, output: shapes.append(output.shape[1:]))
    outputs = network(torch.zeros(1, 1, 5000), torch.zeros(1, 8))
    assert shapes == [(64, 4999), (128, 1250), (196, 313), (256, 79), (320, 16), (160, 4)]
    assert [output.shape[1] for output in outputs.values()] == [1, 1, 1, 5]
    network.start_at(0.34)
    assert network.heads["label"][-1].bias.item() == pytest.approx(-0.66329, abs=1e-5)


@pytest.mark.parametrize("seed", range(2))
def test_published_network_learns_to_tell_unseen_patients_apart(seed):
    """Only the ECG can tell them apart. An untrained network gives everyone about 0.5."""
    patients, labels = cohort(32)
    ecgs = [Noise(row, 4 * label, 1) for row, label in enumerate(labels)]
    patients = replace(patients, clinical=0 * patients.clinical, ecgs=ecgs, auxiliary={})
    network = narrow(width=1 / 8, epochs=20, batch_size=8, learning_rate=5e-3, random_state=seed)
    network.fit(patients.take(np.arange(16)), labels[:16])
    scores = network.predict_proba(patients.take(np.arange(16, 32)))[:, 1]
    assert scores[labels[16:] == 1].min() > scores[labels[16:] == 0].max() + 0.2


def test_batch_norms_hold_the_statistics_that_they_meet_in_scoring():
    patients, labels = cohort(16)
    network = narrow(epochs=1, batch_size=16).fit(patients, labels).networks_[0].cpu().eval()
    spreads = []
    for block in network.ecg.blocks:
        block.activation[0].register_forward_hook(
            lambda norm, given, output: spreads.append(output.std().item())
        )
    training.score(network, patients)
    assert spreads == pytest.approx([1] * 5, abs=0.1)


@pytest.mark.parametrize(("leads", "activate_stem"), [(1, False), (3, True)])
def test_padded_copy_trains_as_the_network_itself(leads, activate_stem):
    torch.manual_seed(0)
    plain = published_network(leads, activate_stem=activate_stem, width=0.04).double()
    fast, restored = fast_copy(plain), copy.deepcopy(plain)
    assert [block.main[0][1].out_channels for block in fast.ecg.blocks] == [8, 8, 16, 16, 8]
    inputs = torch.randn(4, leads, 5000).double(), torch.randn(4, 8).double()
    for network in (plain, fast):
        for layer in network.modules():
            if isinstance(layer, torch.nn.Dropout):  # It draws differently in another layout.
                layer.eval()
        optimiser = torch.optim.AdamW(network.parameters(), 1e-3, weight_decay=0.1)
        for _ in range(3):
            optimiser.zero_grad()
            (network(*inputs)["label"] - inputs[1][:, :1]).square().mean().backward()
            optimiser.step()
    copy_back(fast, restored)
    torch.testing.assert_close(restored.state_dict(), plain.state_dict(), atol=1e-6, rtol=1e-6)
    torch.testing.assert_close(fast.eval()(*inputs), restored.eval()(*inputs))


def test_sequences_kept_on_the_device_train_as_those_read_from_disk(monkeypatch):
    patients, labels = cohort(10)
    ecgs = [Noise(row, label, 1 + row % 3) for row, label in enumerate(labels)]
    patients = replace(patients, ecgs=ecgs)
    fits = []
    for has_room in (False, True):
        monkeypatch.setattr(feeding, "has_room", lambda device, size, answer=has_room: answer)
        fits.append(narrow(patience=2, augment=True).fit(patients, labels))
    assert fits[0].history_ == fits[1].history_
    np.testing.assert_array_equal(*(fit.predict_proba(patients) for fit in fits))


@pytest.mark.parametrize("has_room", [False, True])
def test_an_epoch_never_waits_for_the_device(monkeypatch, has_room):
    """The meta device holds no values, so it raises wherever one is asked for."""
    monkeypatch.setattr(feeding, "has_room", lambda device, size: has_room)
    trainer = trainer_of(published_network(width=0.05).to("meta"), *cohort(4), augment=True)
    batches = trainer.batches()
    loss = trainer.run_epoch(0, batches)
    trainer.measure_statistics(batches)
    with pytest.raises(RuntimeError, match="meta"):
        loss.item()


def test_bfloat16_reaches_only_the_convolutions_and_only_in_training():
    patients, labels = cohort(4)
    network, types = published_network(width=0.05), []
    for layer in (network.ecg, network.clinical, network.heads["label"]):
        layer.register_forward_hook(lambda layer, given, output: types.append(output.dtype))
    trainer = trainer_of(network, patients, labels, bfloat16=True)
    assert trainer.run_epoch(0, trainer.batches()).isfinite()
    copy_back(trainer.network, network)
    exact = training.score(network, patients)
    assert types == [torch.bfloat16, *[torch.float32] * 5]
    np.testing.assert_allclose(trainer.score(trainer.feed), exact, atol=0.01)


@pytest.mark.slow
def test_compiled_network_is_one_graph_and_trains_alike(monkeypatch):
    """The backend that makes no machine code stands in for the one that takes a minute."""
    real, graphs = torch.compile, []

    def backend(graph, inputs):
        graphs.append(graph)
        return graph.forward

    monkeypatch.setattr(torch, "compile", lambda net, dynamic, options: real(net, backend=backend))
    patients, labels = cohort(4)
    plain, compiled = (narrow(compile=on).fit(patients, labels) for on in (False, True))
    assert len(graphs) == 1
    np.testing.assert_array_equal(plain.predict_proba(patients), compiled.predict_proba(patients))
    with torch._dynamo.config.patch(recompile_limit=1):  # As if earlier fits had used it up.
        narrow(compile=True, batch_size=2).fit(patients, labels)
    assert len(graphs) == 2


def test_training_leaves_pytorchs_settings_and_random_stream_alone():
    def state():
        cudnn, stream = torch.backends.cudnn, torch.get_rng_state().tolist()
        return cudnn.deterministic, cudnn.allow_tf32, torch.is_autocast_enabled("cpu"), stream

    before = state()
    narrow(epochs=1, bfloat16=True).fit(*cohort(4))
    assert state() == before


def test_loss_weighs_each_task_and_skips_unknown_targets():
    outputs = {
        "label": torch.zeros(2, 1),
        "summed_rest_score": torch.tensor([[3.0], [100.0]]),
        "stress_type": torch.zeros(2, 5),
    }
    targets = {
        "label": torch.tensor([0.0, 1.0]),
        "summed_rest_score": torch.tensor([1.0, np.nan]),
        "stress_type": torch.tensor([0.0, 4.0]),
    }
    weights = {"summed_rest_score": 0.5, "summed_stress_score": 0.5, "stress_type": 0.75}
    loss = training.multi_task_loss(outputs, targets, weights)
    assert loss.item() == pytest.approx(np.log(2) + 0.5 * 2 + 0.75 * np.log(5))


def test_score_is_the_mean_over_a_patients_sequences():
    patients, labels = cohort(6, sequences=15)
    fitted = compact(epochs=1).fit(patients, labels)
    network = fitted.networks_[0].eval().cpu()
    clinical = torch.tensor(patients.clinical[[4] * 15], dtype=torch.float32)
    expected = (
        network(torch.tensor(patients.ecgs[4].sequences()), clinical)["label"].sigmoid().mean()
    )
    assert fitted.predict_proba(patients)[4, 1] == pytest.approx(expected.item(), abs=1e-6)


@pytest.mark.parametrize(("steps", "epochs_waited"), [(0, 2), (9, 5)])
def test_early_stopping_waits_for_both_epochs_and_steps_and_keeps_the_best(steps, epochs_waited):
    patients, labels = cohort(20)  # Sixteen are trained on, in two steps an epoch.
    stopped = compact(epochs=50, patience=2, patience_steps=steps).fit(patients, labels)
    best = 1 + np.argmax([epoch["validation_pr_auc"] for epoch in stopped.history_])
    assert len(stopped.history_) == best + epochs_waited
    cut_short = compact(epochs=best, patience=2).fit(patients, labels)
    np.testing.assert_allclose(stopped.predict_proba(patients), cut_short.predict_proba(patients))


def test_weights_are_stored_as_safetensors():
    from safetensors.numpy import load

    patients, labels = cohort(8)
    fitted = compact(members=2).fit(patients, labels)
    assert "heads.label.0.bias" in load(fitted.to_state()["safetensors"][1])
    restored = unpack(pack(fitted), stored_parts())
    np.testing.assert_array_equal(restored.predict_proba(patients), fitted.predict_proba(patients))


@pytest.mark.slow
def test_every_tensor_follows_the_network_to_another_device(monkeypatch):
    """torch's lazy device computes on the CPU, but refuses CPU tensors and `numpy` like a GPU."""
    pytest.importorskip("torch._lazy.ts_backend").init()
    patients, labels = cohort(10)
    monkeypatch.setattr(devices, "best_device", lambda: torch.device("lazy"))
    # That device turns a loss into double precision when a fraction multiplies it.
    moved = compact(epochs=1, patience=1, stress_weight=0, type_weight=1).fit(patients, labels)
    assert next(moved.networks_[0].parameters()).device.type == "lazy"
    monkeypatch.setattr(devices, "best_device", lambda: torch.device("cpu"))
    on_cpu = unpack(pack(moved), stored_parts())
    np.testing.assert_allclose(moved.predict_proba(patients), on_cpu.predict_proba(patients), 1e-4)
    start, end = ((patients.ecgs[row].sequence(0), patients.clinical[row]) for row in (0, 1))
    shap, expected = (
        expected_gradients(fitted.networks_[0], end, tuple(part[None] for part in start))[1]
        for fitted in (moved, on_cpu)
    )
    np.testing.assert_allclose(shap, expected, atol=1e-5)


def test_workers_take_turns_on_a_gpu(monkeypatch):
    monkeypatch.setattr(devices, "best_device", lambda: torch.device("cuda"))
    second_began = threading.Event()

    def second_worker():
        with devices.turn_on_gpu():
            second_began.set()

    with devices.turn_on_gpu():
        threading.Thread(target=second_worker).start()
        assert not second_began.wait(0.2)
    assert second_began.wait(30)


@pytest.mark.slow
def test_memory_does_not_grow_with_the_patients():
    def peak_bytes(size):
        patients, labels = cohort(size, sequences=4)
        tracemalloc.start()
        compact(epochs=1).fit(patients, labels).predict_proba(patients)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    compact().fit(*cohort(4))  # torch loads more of itself on first use.
    assert peak_bytes(100) < 1.2 * peak_bytes(25)


def test_shap_values_add_up_to_the_change_in_log_odds():
    torch.manual_seed(0)
    network, (patients, _) = compact_network().eval(), cohort(2)
    start, end = ((patients.ecgs[row].sequence(0), patients.clinical[row]) for row in (0, 1))
    background = tuple(np.stack([part] * 64) for part in start)
    signal, clinical = expected_gradients(network, end, background)
    before, after = (
        network(*(torch.tensor(part[None]).float() for part in inputs))["label"].item()
        for inputs in (start, end)
    )
    assert signal.sum() + clinical.sum() == pytest.approx(after - before, abs=1e-4)


class Memoriser(BaseEstimator):
    """Knows the label of each patient that it was fitted on, and nothing else."""

    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit(self, patients, labels):
        self.known_ = dict(zip(patients.identities, labels, strict=True))
        return self

    def predict_proba(self, patients):
        scores = np.array([self.known_.get(identity, 0.5) for identity in patients.identities])
        return np.column_stack([1 - scores, scores])


def test_combination_sees_only_scores_of_unseen_patients():
    patients, labels = cohort(100)
    twice = np.tile(np.arange(100), 2)
    combination = CollaborativeClassifier(Memoriser(), RandomForestClassifier(20), random_state=0)
    network, forest, cardiologist = combination.fit(patients.take(twice), labels[twice]).weights_
    assert network == 0
    assert abs(forest) < 0.6 < 2 < cardiologist
