"""Batch inference with Dask: compile once here, and once in each worker for its own CPU."""

from pathlib import Path

import dask.array as da
import numpy as np
from dask.distributed import Client, LocalCluster

import hloom

BATCH, FEATURES, CLASSES = 256, 64, 10


def predict(batch, model, weights, bias):
    # The module takes whole batches, and the last may be short.
    padded = np.pad(batch, [(0, BATCH - len(batch)), (0, 0)])
    return model(padded, weights, bias)[: len(batch)].argmax(axis=1)


def classify(rows, weights, bias):
    """The class of each row, as a lazy Dask array."""
    # Dask already runs a task on each core.
    model = hloom.compile(Path(__file__).with_name("classifier.mlir"), threads=1)
    batches = da.from_array(rows, chunks=(BATCH, FEATURES))
    return batches.map_blocks(
        predict, model=model, weights=weights, bias=bias, drop_axis=1, meta=np.empty(0, np.intp)
    )


def local_cluster():
    """Two worker processes, which listen on loopback only."""
    return LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        # With no dashboard the scheduler still serves its health, by default on a fixed port.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )


def main():
    rng = np.random.default_rng(0)
    shapes = (10_000, FEATURES), (FEATURES, CLASSES), CLASSES
    rows, weights, bias = (rng.standard_normal(shape, np.float32) for shape in shapes)
    with local_cluster() as cluster, Client(cluster):
        classes = classify(rows, weights, bias).compute()
    agreed = np.sum(classes == (rows @ weights + bias).argmax(axis=1))
    print(f"Classified {len(classes)} rows on 2 workers; NumPy agrees on {agreed}")


if __name__ == "__main__":
    main()
