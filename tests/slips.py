"""Slips: copies of some code in which one operator or one constant is changed."""

import ast
import signal
from collections.abc import Callable, Iterator
from typing import Any

from lattice_tools.plots.problems import verdict

#: The processor time after which an answer counts as looping for ever.
SECONDS = 2.0
OPERATORS = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.FloorDiv: [ast.Mod],
    ast.Mod: [ast.FloorDiv],
    ast.Pow: [ast.Mult],
    ast.MatMult: [ast.Mult],
    ast.LShift: [ast.RShift],
    ast.RShift: [ast.LShift],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.BitXor: [ast.BitOr],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.USub: [ast.UAdd],
    ast.Invert: [ast.UAdd],
    ast.Not: [ast.UAdd],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
}


def changes(node: ast.AST) -> list[tuple[str, Any]]:
    """Return the fields of a node that a slip can change, each with its new value."""
    match node:
        case ast.Constant(value=bool(value)):
            return [("value", not value)]
        case ast.Constant(value=int(value)):
            return [("value", value + 1), ("value", value - 1)]
        case ast.Constant(value=float(value)):
            return [("value", 2 * value or 1.0)]
        case ast.BinOp() | ast.BoolOp() | ast.UnaryOp() | ast.AugAssign():
            return [("op", other()) for other in OPERATORS.get(type(node.op), [])]
        case ast.Compare(ops=ops):
            return [
                ("ops", [*ops[:place], other(), *ops[place + 1 :]])
                for place, operator in enumerate(ops)
                for other in OPERATORS[type(operator)]
            ]
    return []


def slips(source: str) -> Iterator[tuple[str, str]]:
    """Yield the changed line and the whole changed source of every slip."""
    tree = ast.parse(source)
    before = ast.unparse(tree).splitlines()
    for node in ast.walk(tree):
        for field, value in changes(node):
            original = getattr(node, field)
            setattr(node, field, value)
            changed = ast.unparse(tree)
            setattr(node, field, original)
            lines = (new for old, new in zip(before, changed.splitlines()) if old != new)
            yield next(lines).strip(), changed


def timed_verdict(check: Callable[[Any], None], answer: Any) -> str:
    """Return the verdict on an answer that may never finish."""

    def stop(*_: object) -> None:
        raise TimeoutError("it does not finish")

    handler = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS)
    try:
        return verdict(check, answer)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, handler)
