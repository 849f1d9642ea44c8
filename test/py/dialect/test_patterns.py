import itertools
import random

import numpy as np
import pytest

from hloom.dialect import graph, hlo
from hloom.dialect import patterns as m
from hloom.dialect.bindings import ir
from hloom.dialect.context import new_context
from hloom.dialect.dtypes import BF16, BOOL, C64, F16, F32, I32, U8

a, b = m.var("a"), m.var("b")


@pytest.fixture
def arguments():
    """The arguments of a new function, inside which the test then builds."""
    with new_context():
        module = ir.Module.create()
        with ir.InsertionPoint(module.body):
            types = [F32.tensor([2])] * 3 + [BOOL.tensor([2])] * 2
            block = graph.body(graph.new_function("f", types, [], {}))
        with ir.InsertionPoint(block):
            yield list(block.arguments)


# Random graphs and patterns are plain tuples, so the reference shares nothing with the matcher.
ARITY = {"not_": 1, "select": 3}
COMMUTING = ["add", "multiply", "maximum", "minimum", "and_", "or_", "xor", "EQ", "NE"]
NAMES = [*COMMUTING, "LT", "GE", "not_", "select"]


def construct(namespace, name, operands):
    if name.isupper():
        return namespace.compare(name, *operands)
    return getattr(namespace, name)(*operands)


def random_tree(rng, nodes, node, depth):
    """A pattern that resembles the graph at `node`, so that many match and many nearly do."""
    roll = rng.random()
    if depth and roll < 0.15:
        near = random_tree(rng, nodes, node, depth - 1)
        far = random_tree(rng, nodes, rng.randrange(len(nodes)), depth - 1)
        return ("|", *rng.sample([near, far], 2))
    if not depth or roll < 0.25 or nodes[node] is None:
        return rng.choice([None, "a", "b", "c"])
    name, *operands = nodes[node]
    rng.shuffle(operands)
    return (name, *(random_tree(rng, nodes, operand, depth - 1) for operand in operands))


def to_pattern(tree):
    if not isinstance(tree, tuple):
        return m.var(tree) if tree else m.ANY
    parts = [to_pattern(part) for part in tree[1:]]
    return parts[0] | parts[1] if tree[0] == "|" else construct(m, tree[0], parts)


def spellings(tree):
    """Every tree without alternatives that `tree` stands for, in every operand order."""
    if not isinstance(tree, tuple):
        return [tree]
    name, *parts = tree
    if name == "|":
        return spellings(parts[0]) + spellings(parts[1])
    orders = [parts, parts[::-1]] if name in COMMUTING else [parts]
    return [(name, *p) for order in orders for p in itertools.product(*map(spellings, order))]


def brute_force(tree, nodes, root):
    found = set()
    for spelling in spellings(tree):
        pending, bound, inner = [(spelling, root)], set(), set()
        while pending:
            part, node = pending.pop()
            if isinstance(part, str):
                bound.add((part, node))
            elif part is not None:
                if nodes[node] is None or nodes[node][0] != part[0]:
                    break
                inner.add(node)
                pending += zip(part[1:], nodes[node][1:], strict=True)
        else:
            outside = [n for i, n in enumerate(nodes) if n is not None and i not in inner]
            shared = any(operand in inner - {root} for n in outside for operand in n[1:])
            if len(dict(bound)) == len(bound):
                found.add((frozenset(bound), shared))
    return found


@pytest.mark.parametrize("seed", range(8))
def test_agrees_with_brute_force(arguments, seed):
    rng = random.Random(seed)
    values, nodes = arguments[3:], [None, None]
    for name in rng.choices(NAMES, k=14):
        operands = rng.choices(range(len(nodes))[-4:], k=ARITY.get(name, 2))
        nodes.append((name, *operands))
        values.append(construct(hlo, name, [values[i] for i in operands]))
    hits = 0
    for _ in range(40):
        tree = random_tree(rng, nodes, rng.randrange(2, len(nodes)), 3)
        pattern = to_pattern(tree)
        index = m.Index([(pattern, "item")])
        for root, value in enumerate(values):
            found = {
                (
                    frozenset((name, values.index(v)) for name, v in match.captures.items()),
                    match.has_outside_users(),
                )
                for match in pattern.matches(value)
            }
            assert found == brute_force(tree, nodes, root), (tree, root)
            if found and nodes[root]:
                hits += isinstance(tree, tuple)
                assert index.candidates(graph.producer(value).name) == ["item"]
                producers = tuple(nodes[i] and values[i].owner.name for i in nodes[root][1:])
                assert index.candidates(graph.producer(value).name, producers) == ["item"]
    assert hits >= 5


def test_squared_difference(arguments):
    x, y, z = arguments[:3]
    difference = hlo.subtract(x, y)
    chlo_square = ir.Operation.create("chlo.square", [x.type], [difference]).result
    for value in (
        hlo.multiply(difference, difference),
        hlo.multiply(difference, hlo.subtract(x, y)),
        hlo.power(difference, hlo.full_like(x, 2)),
        chlo_square,
    ):
        found = [match.captures for match in m.squared_difference(a, b).matches(value)]
        assert found == [{"a": x, "b": y}, {"a": y, "b": x}]
    for value in (
        hlo.multiply(difference, hlo.subtract(y, x)),
        hlo.multiply(difference, hlo.subtract(x, z)),
        hlo.power(difference, hlo.full_like(x, 3)),
    ):
        assert m.squared_difference(m.ANY, m.ANY).match(value) is None


@pytest.mark.parametrize(
    ("element", "types", "number", "near_miss"),
    [
        (0.0, [F32], 0.0, -0.0),
        (-0.0, [BF16], -0.0, 0),
        (0, [I32], -0.0, 1),
        (np.nan, [F32], np.nan, 0),
        (2.5, [F32, I32, F32], 2, 2.5),
        (2049, [F32, F16, F32], 2048, 2049),
        (-1, [I32, U8], 255, -1),
        (7, [I32, BOOL, F32], 1, 7),
        (True, [BOOL, I32], 1, 255),
        (2 + 1j, [C64], 2 + 1j, 2),
    ],
)
def test_splats_are_seen_through_broadcasts_and_converts(
    arguments, element, types, number, near_miss
):
    value = hlo.broadcast_in_dim(hlo.full([3], element, types[0]), [2, 3], [1])
    for dtype in types[1:]:
        value = hlo.convert(value, dtype)
    assert m.splat(number).match(value)
    assert not m.splat(near_miss).match(value)


def test_captures_of_ops_and_constants(arguments):
    table = hlo.constant(np.float32([[1.5, 2.5], [3.5, 4.5]]))
    value = hlo.convert(hlo.broadcast_in_dim(table, [2, 3, 2], [2, 0]), I32)
    elements = m.array("c").match(value).captures["c"]
    np.testing.assert_array_equal(elements, np.int32([[[1, 3]] * 3, [[2, 4]] * 3]), strict=True)
    assert not m.scalar("c").match(value)
    inner = m.convert(m.broadcast_in_dim(...).as_op("op")).match(value).captures["op"]
    assert graph.integers(inner, "broadcast_dimensions") == (2, 0)

    zero, minus_zero = (hlo.full([2], element, F32) for element in (0.0, -0.0))
    twice = m.add(m.scalar("c"), m.scalar("c"))
    assert twice.match(hlo.add(zero, hlo.full([2], 0.0, F32)))
    assert not twice.match(hlo.add(zero, minus_zero))


def test_predicates_backtrack_through_commutation(arguments):
    x, y = arguments[:2]
    pattern = m.add(a.where(lambda value: value == y), b)
    assert pattern.match(hlo.add(x, y)).captures == {"a": y, "b": x}
    assert not m.subtract(a.where(lambda value: value == y), b).match(hlo.subtract(x, y))


def test_malformed_patterns_are_refused():
    with pytest.raises(TypeError, match="2 operands"):
        m.add(a)
    with pytest.raises(TypeError, match="splat"):
        m.power(a, 3)
    with pytest.raises(ValueError, match="eq"):
        m.compare("eq", a, b)


def test_slips_that_would_never_match_are_refused():
    with pytest.raises(TypeError, match=r"write `p \| q`"):
        _ = m.tanh(a) or m.negate(a)
    with pytest.raises(ValueError, match=r"'stablehlo\.tanh'"):
        m.op("tanh", a)
