import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

EXAMPLE = Path(__file__).parents[3] / "examples" / "dask_batch.py"

pytestmark = pytest.mark.slow


def test_the_script():
    output = subprocess.check_output([sys.executable, EXAMPLE], text=True, timeout=300)
    assert output == "Classified 10000 rows on 2 workers; NumPy agrees on 10000\n"


def test_each_worker_compiles_once():
    import psutil
    from dask.distributed import Client

    def count_compilations(dask_worker):
        from hloom.compiler import driver

        build, dask_worker.compilations = driver.build, 0

        def counted(*arguments, **keywords):
            dask_worker.compilations += 1
            return build(*arguments, **keywords)

        driver.build = counted

    example = runpy.run_path(str(EXAMPLE))
    rng = np.random.default_rng(1)
    rows, weights, bias = (rng.standard_normal(s, np.float32) for s in [(5000, 64), (64, 10), 10])
    with example["local_cluster"]() as cluster, Client(cluster) as client:
        client.run(count_compilations)
        workers = list(client.nthreads())
        for turn, worker in enumerate(workers * 2):
            lazy = example["classify"](rows + turn, weights, bias)
            classes = client.compute(lazy, workers=[worker]).result(timeout=120)
            np.testing.assert_array_equal(classes, ((rows + turn) @ weights + bias).argmax(1))
        counts = client.run(lambda dask_worker: dask_worker.compilations)
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        sockets = [socket for process in processes for socket in process.net_connections()]
    assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    assert list(counts.values()) == [1, 1]
