"""Time pretrained PyTorch models under hloom, eager PyTorch and ONNX Runtime.

usage: python benchmarks/torch_models.py [-k REGEX] [--threads N]

The backends take turns, with a pause in which the threads of the last stop spinning. A time is
the lower quartile of whole calls, Dynamo's guards included. Results are checked against eager's.
The models are downloaded from the Hugging Face Hub.
"""

import argparse
import re
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
import transformers

from hloom.runtime import default_threads

Inputs = dict[str, Any]
Call = Callable[[], torch.Tensor]

ROUNDS = 7
SECONDS_PER_ROUND = 0.4
SECONDS_OF_PAUSE = 0.3
TOLERANCE = 1e-4
TOKENS = 128
ONNX_MODELS = {"minilm": "Xenova/all-MiniLM-L6-v2"}


def minilm() -> tuple[torch.nn.Module, Inputs]:
    # The ONNX export has no pooler either.
    name = "sentence-transformers/all-MiniLM-L6-v2"
    model = transformers.AutoModel.from_pretrained(name, add_pooling_layer=False)
    ids = torch.randint(model.config.vocab_size, (1, TOKENS))
    mask = (torch.arange(TOKENS) < TOKENS - 8).long()[None]
    return model, {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0}


def distilgpt2() -> tuple[torch.nn.Module, Inputs]:
    model = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    ids = torch.randint(model.config.vocab_size, (1, TOKENS))
    return model, {"input_ids": ids, "use_cache": False}


def resnet50() -> tuple[torch.nn.Module, Inputs]:
    model = transformers.AutoModelForImageClassification.from_pretrained("microsoft/resnet-50")
    return model, {"pixel_values": torch.randn(1, 3, 224, 224)}


MODELS = {model.__name__: model for model in (minilm, distilgpt2, resnet50)}


def onnx_runtime(repository: str, inputs: Inputs, threads: int) -> Call:
    import huggingface_hub
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    path = huggingface_hub.hf_hub_download(repository, "onnx/model.onnx")
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    arrays = {name: tensor.numpy() for name, tensor in inputs.items()}
    return lambda: torch.from_numpy(session.run(None, arrays)[0])


def time_calls(call: Call) -> list[float]:
    time.sleep(SECONDS_OF_PAUSE)
    times: list[float] = []
    deadline = time.perf_counter() + SECONDS_PER_ROUND
    while len(times) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return times


def measure(name: str, threads: int) -> bool:
    """Print a line for each backend, and say whether all results were right."""
    torch.manual_seed(0)
    model, inputs = MODELS[name]()
    compiled = torch.compile(model, backend="hloom", options={"threads": threads})
    calls = {"hloom": lambda: compiled(**inputs)[0], "eager": lambda: model(**inputs)[0]}
    if name in ONNX_MODELS:
        calls["onnxruntime"] = onnx_runtime(ONNX_MODELS[name], inputs, threads)
    expected, first, errors = calls["eager"](), {}, {}
    for backend, call in calls.items():
        start = time.perf_counter()
        result = call()
        first[backend] = time.perf_counter() - start
        errors[backend] = float((result - expected).abs().max() / expected.abs().max())
    times: dict[str, list[float]] = {backend: [] for backend in calls}
    for _ in range(ROUNDS):
        for backend, call in calls.items():
            times[backend] += time_calls(call)
    seconds = {backend: statistics.quantiles(times[backend])[0] for backend in calls}
    for backend in calls:
        is_right = errors[backend] <= TOLERANCE and errors["hloom"] <= TOLERANCE
        ratio = f"{seconds[backend] / seconds['hloom']:.2f}x" if is_right else "WRONG"
        print(
            f"{name:12}{backend:13}{seconds[backend] * 1e3:9.2f}{ratio:>18}"
            f"{errors[backend]:10.1e}{first[backend]:15.2f}"
        )
    return all(error <= TOLERANCE for error in errors.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("-k", default="", metavar="REGEX", help=f"of {', '.join(MODELS)}")
    parser.add_argument("--threads", type=int, default=default_threads())
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    speed_up = "hloom's speed-up"
    print(f"{'model':12}{'backend':13}{'ms':>9}{speed_up:>18}{'error':>10}{'first call, s':>15}")
    with torch.no_grad():
        right = [measure(n, arguments.threads) for n in MODELS if re.search(arguments.k, n)]
    sys.exit(not all(right))


if __name__ == "__main__":
    main()
