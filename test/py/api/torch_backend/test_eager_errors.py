"""What eager rejects raises an error that a handler written for eager catches."""

import pytest

import hloom

torch = pytest.importorskip("torch")
F, tensor = torch.nn.functional, torch.tensor
pytestmark = pytest.mark.slow

# A function, a number that it takes, and numbers that it rejects.
BY_VALUE = {
    "index_add": (lambda i: torch.zeros(3).index_add(0, i, torch.ones(1)), 2, [-1, 3]),
    "index_copy": (lambda i: torch.zeros(3).index_copy(0, i, torch.ones(1)), 2, [-1, 3]),
    "index_select": (lambda i: torch.ones(3).index_select(0, i), 2, [-1, 3]),
    "max_unpool2d": (lambda i: F.max_unpool1d(torch.ones(1, 1), i[None], 2), 1, [-1, 2]),
    "embedding": (lambda i: F.embedding(i, torch.ones(4, 2)), 3, [-1, 4]),
    "nll_loss": (lambda i: F.nll_loss(torch.ones(1, 3), i), 2, [-1, 3]),
    "remainder": (lambda n: 1 % n, 2, [0]),
    "binary_cross_entropy": (lambda p: F.binary_cross_entropy(tensor([0.4]), p), 1.0, [2.0, -0.1]),
    "bernoulli": (torch.bernoulli, 1.0, [1.7, -0.2, float("nan")]),
    "normal": (lambda std: torch.normal(1.0, std), 0.0, [-1.0]),
}


def test_values_that_eager_rejects():
    def f(given):
        return [BY_VALUE[name][0](x) for name, x in given.items()]

    run = torch.compile(f, backend="hloom", fullgraph=True)
    good = {name: tensor([case[1]]) for name, case in BY_VALUE.items()}
    for name, (function, _, numbers) in BY_VALUE.items():
        for number in numbers:
            with pytest.raises((IndexError, RuntimeError)) as eager:
                function(tensor([number]))
            with pytest.raises(eager.type, match=rf"py:\d+: aten\.{name}") as ours:
                run(good | {name: tensor([number])})
            assert isinstance(ours.value, hloom.ExecutionError)
    torch.testing.assert_close(run(good), f(good))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: F.linear(x.double(), x),
        lambda x: x[None].bfloat16() @ x[None],
        lambda x: F.conv1d(x.double(), x[..., None]),
        lambda x: x.normal_(0, -1),
        lambda x: x.bernoulli_(1.5),
        lambda x: x.uniform_(1, 0),
        lambda x: x.char().masked_fill(x > 0, x.sum() * 100),
    ],
)
def test_types_and_numbers_that_eager_rejects(function):
    for run in (function, torch.compile(function, backend="hloom")):
        with pytest.raises(RuntimeError) as caught:
            run(torch.ones(2, 2))
        assert not isinstance(caught.value, hloom.UnsupportedError)


def test_a_call_that_fails_changes_no_argument():
    def f(table, total, at):
        table.index_copy_(0, at, torch.ones(2))
        total += 1

    table, total = torch.zeros(4), torch.zeros(())
    with pytest.raises(IndexError):
        torch.compile(f, backend="hloom")(table, total, tensor([1, 4]))
    assert not table.any() and not total


@pytest.mark.parametrize("shape", [(3, 2), (1, 3), (3,)])
def test_a_mask_of_another_shape(shape):
    def f(x, mask):
        return x.index_put([mask], tensor(1.0))

    for run in (f, torch.compile(f, backend="hloom")):
        with pytest.raises(IndexError, match="mask"):
            run(torch.zeros(2, 3), torch.ones(shape, dtype=torch.bool))
