"""Export a transformer block from JAX with its source lines, and write a report on it."""

import sys
import tempfile
from pathlib import Path

import jax
import jax.numpy as jnp

from hloom.cli.main import main as hloom

TOKENS, WIDTH, HEADS = 64, 256, 4


def layer_norm(x):
    centred = x - x.mean(-1, keepdims=True)
    return centred * jax.lax.rsqrt((centred * centred).mean(-1, keepdims=True) + 1e-5)


def attention(x, wq, wk, wv):
    q, k, v = ((x @ w).reshape(TOKENS, HEADS, -1) for w in (wq, wk, wv))
    scores = jnp.einsum("qhd,khd->hqk", q, k) / q.shape[-1] ** 0.5
    return jnp.einsum("hqk,khd->qhd", jax.nn.softmax(scores), v).reshape(TOKENS, WIDTH)


def block(x, wq, wk, wv, wo, up, down):
    x = x + attention(layer_norm(x), wq, wk, wv) @ wo
    hidden = layer_norm(x) @ up
    hidden = jax.nn.gelu(hidden)
    return x + hidden @ down


def main(report="report.html"):
    shapes = [(TOKENS, WIDTH), *[(WIDTH, WIDTH)] * 4, (WIDTH, 4 * WIDTH), (4 * WIDTH, WIDTH)]
    lowered = jax.jit(block).lower(*(jax.ShapeDtypeStruct(s, jnp.float32) for s in shapes))
    with tempfile.TemporaryDirectory() as directory:
        module = Path(directory, "block.mlir")
        module.write_text(lowered.as_text(debug_info=True))
        # As on the command line: hloom explain block.mlir -o report.html
        return hloom(["explain", str(module), "-o", report])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
