import os
import subprocess
import sys
import time
from pathlib import Path

import joblib
import pytest
from sklearn.model_selection import GridSearchCV

from skachene import InputError, load_model
from skachene.batch import count_scans, workers
from skachene.batch.job import Job
from skachene.batch.workers import run_locally, run_on_cluster
from skachene.io import find_scans, load_labels
from skachene.metrics import mae_scorer

MODEL = "model.safetensors"


def fragile_job():
    """Ends its process on the scan called "crash". Defined here, it is sent to workers whole."""

    class Fragile(Job):
        def run(self, path, labels):
            if path == "crash":
                os._exit(1)
            return os.environ["OMP_NUM_THREADS"]

    return Fragile(None, "none", None)


def many_scans(count):
    os.mkdir("many")
    for number in range(count):
        os.link(find_scans("scans")[number % 4], f"many/{number:03}.ply")


def test_a_crash_costs_one_row():
    tasks = [(name, {}) for name in ["a", "b", "crash", "c", "d", "e"]]
    results = dict(run_locally(fragile_job(), tasks, 2))
    assert str(results.pop(2)[0].record.status).startswith("error: it ended the process")
    assert sorted(results) == [0, 1, 3, 4, 5] and all(map(str.isdigit, results.values()))


def test_workers_keep_to_the_cpu_unless_asked_and_are_few_on_a_gpu(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    assert Job.create(None, None).load_model()[-1].device == "cpu"
    monkeypatch.setattr(workers, "_useful_workers", lambda n: 16)
    started = []

    def run_pool(job, tasks, waiting, n):
        yield started.append(n), waiting.clear()

    monkeypatch.setattr(workers, "_run_pool", run_pool)
    for device, n_jobs in [("cpu", None), ("cuda", None), ("cuda", 5)]:
        list(run_locally(Job(None, "", None, device=device), [("a", {})] * 99, n_jobs))
    assert started == [16, 2, 5]


@pytest.mark.parametrize("device", ["cuda:99", "gpu"])
def test_a_device_that_is_not_there_stops_the_batch(harvest, device):
    with pytest.raises(InputError, match=f"The device '{device}' cannot be used"):
        count_scans("scans", device=device)


def test_workers_share_the_cores_and_negative_jobs_count_back_from_them(monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 4)
    threads = {n: dict(run_locally(fragile_job(), [("a", {})] * 4, n))[0] for n in (-1, -3)}
    assert threads == {-1: "1", -3: "2"}


def test_a_killed_run_keeps_its_rows_and_leaves_no_worker(harvest):
    many_scans(60)
    command = [sys.executable, "-m", "skachene", "count", "many", "-j2", "--model", MODEL]
    table = Path("counts.csv")
    with subprocess.Popen([*command, "-o", table], stderr=subprocess.PIPE) as process:
        while process.poll() is None and (not table.exists() or table.read_text().count("\n") < 4):
            time.sleep(0.01)
        process.kill()
        process.communicate(timeout=60)  # The pipe closes only when the workers have gone too.
    finished = table.read_text().splitlines()
    assert 4 <= len(finished) < 61
    rows = count_scans("many", model=MODEL, output=table, n_jobs=1)
    assert set(finished) < set(table.read_text().splitlines())
    assert [row["count"] for row in rows] == [row["count"] for row in rows[:4]] * 15


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster


def test_a_cluster_gives_the_same_table_even_if_a_worker_is_killed(harvest, cluster):
    many_scans(40)
    expected = count_scans("scans", model=MODEL) * 10
    nanny = next(iter(cluster.workers.values()))
    victim = nanny.pid

    class KillOnFirstRow:
        killed = False

        def write(self, text):
            if not self.killed:
                os.kill(victim, 9)
                self.killed = True

        def flush(self):
            pass

    stream = KillOnFirstRow()
    rows = count_scans("many", model=MODEL, scheduler=cluster.scheduler_address, output=stream)
    assert stream.killed
    assert [(r["count"], r["status"]) for r in rows] == [
        (r["count"], r["status"]) for r in expected
    ]


def test_a_search_runs_on_the_cluster(harvest, cluster):
    scans, keypoints = load_labels(harvest / "scans", "labels")
    grid = {"project__delta": [1.5, 3]}
    search = GridSearchCV(load_model(MODEL), grid, scoring=mae_scorer, cv=2, error_score="raise")
    expected = search.fit(scans, keypoints).cv_results_["mean_test_score"]
    before = cluster.scheduler.n_tasks
    with cluster.get_client(), joblib.parallel_config(backend="dask"):
        search.set_params(n_jobs=-1).fit(scans, keypoints)
    assert cluster.scheduler.n_tasks > before
    assert search.cv_results_["mean_test_score"] == pytest.approx(expected)


def test_a_worker_with_another_model_stops_the_batch(harvest, cluster):
    job = Job(os.path.abspath(MODEL), "sha256-0 other", None)
    with pytest.raises(InputError, match="another file"):
        list(run_on_cluster(job, [("a.ply", {})], cluster.scheduler_address))


def test_a_malformed_address_is_named():
    pytest.importorskip("distributed")
    with pytest.raises(InputError, match=r"nonsense://127\.0\.0\.1:1: no Dask scheduler"):
        list(run_on_cluster(fragile_job(), [("a", {})], "nonsense://127.0.0.1:1"))
