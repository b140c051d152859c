"""Lowers one call. If an enum or a tensor's position is only known at run time, each possibility gets a branch."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

from jumar import ir
from jumar.ir import Ref, Value
from jumar.isa.machine import Machine
from jumar.isa.records import Api, Arguments, Refusal


def lower_call(m: Machine, api: Api, args: Arguments, result: Ref | None) -> Any:
    """An object is given through `result`, and a number is returned."""
    if not is_settled(api, args):
        # In the routine a constant is a parameter, and could no longer be seen to be 0.
        args = {name: None if api.operands[name].can_drop(arg) else arg for name, arg in args.items()}
        return m.routine(_switching(api), args, result)
    api.check(m.chip, args)
    given = {name: None if arg is None else api.operands[name].for_body(arg, m) for name, arg in args.items()}
    if result is None:
        return api.body(m, **given) if api.inline else m.routine(api.body, **given)
    if api.inline:
        _fill(m, api.body, result, given)
    else:
        m.routine(_fill, api.body, result, given)
    return None


def is_settled(api: Api, args: Arguments) -> bool:
    return _first_open(api, args) is None


def fault(m: Machine, refusal: Refusal) -> None:
    """Refuse when this place is reached, and not before."""
    m.require(False, "invalid-argument", refusal.message.replace("{", "{{").replace("}", "}}"), hint=refusal.hint)


def _fill(m: Machine, body: Callable[..., Any], result: Ref, args: Arguments) -> None:
    result.set(body(m, **args))


def _first_open(api: Api, args: Arguments) -> str | None:
    return next((name for name, arg in args.items() if arg is not None and api.operands[name].is_open(arg)), None)


@cache
def _switching(api: Api) -> Callable[..., Value | None]:
    """One routine serves all the calls of a record that leave the same arguments open."""

    def switch(m: Machine, args: Arguments, result: Ref | None) -> Value | None:
        type_ = api.result_type(args)
        number = ir.declare(type_) if type_ is not None and result is None else None

        def lower_case(settled: Arguments) -> None:
            value = lower_call(m, api, settled, result)
            if number is not None:
                number.set(value)

        _branch(m, api, args, lower_case)
        return None if number is None else number.get()

    switch.__name__ = f"switch_{api.name}"
    return switch


def _branch(m: Machine, api: Api, args: Arguments, lower_case: Callable[[Arguments], None]) -> None:
    name = _first_open(api, args)
    if name is None:
        try:
            with ir.into([]) as block:
                lower_case(args)
        except Refusal as refusal:
            fault(m, refusal)
        else:
            ir.current_block().extend(block)
        return
    operand = api.operands[name]
    with ir.scope() as done:
        for condition, settled in operand.possibilities(args[name], m.chip):
            with ir.if_(condition):
                _branch(m, api, {**args, name: settled}, lower_case)
                ir.leave(done)
        operand.reject(m, name, args[name])
