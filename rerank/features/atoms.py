"""The two things that a template does: build an `atom`, and `emit` a feature.

A template runs in two ways. Compiled, labels and words are 64-bit hashes, and `atom("{} under {}", a, b)`
mixes them into the hash of its wording. Called from Python, they are strings, and the same line formats them.
So names cost nothing while parsing, and cannot disagree with the features. Saved models depend on the hashes,
and hence on the wording.
"""

from collections.abc import Callable, Sequence
from hashlib import blake2b
from typing import Any

from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, register_jitable

Atom = Any  # int64 when compiled, else str
Output = Any  # compiled: int64 array, whose item 0 counts the hashes after it; else a list of names

_MULTIPLIER = 0x2545F4914F6CDD1D


def stable_hash(text: str) -> int:
    """A signed 64-bit hash that is the same in every process and on every machine."""
    digest = blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def atom(wording: str, *atoms: Atom) -> Atom:
    return wording.format(*atoms)


def emit(out: Output, wording: str, *atoms: Atom) -> None:
    out.append(wording.format(*atoms))


def template(function: Callable[..., Any]) -> Any:
    """Let kernels call `function`, which allocates nothing and so needs no reference counting."""
    return register_jitable(_nrt=False, error_model="numpy")(function)


def switch(functions: Sequence[Callable[..., Any]]) -> Any:
    """For kernels: `call(number, *arguments)` is `functions[number](*arguments)`."""

    @intrinsic
    def call(typing: Any, number: Any, *arguments: Any) -> Any:
        callees = [typing.resolve_value_type(function) for function in functions]
        signatures = [callee.get_call_type(typing, tuple(arguments), {}) for callee in callees]

        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            unpacked = [builder.extract_value(values[1], place) for place in range(len(arguments))]
            done = builder.append_basic_block()
            cases = builder.switch(values[0], builder.append_basic_block())
            with builder.goto_block(cases.default):
                builder.unreachable()
            with builder.goto_block(done):
                result = builder.phi(context.get_value_type(signatures[0].return_type))
            for case, (callee, signature) in enumerate(zip(callees, signatures, strict=True)):
                builder.position_at_end(builder.append_basic_block())
                cases.add_case(values[0].type(case), builder.block)
                result.add_incoming(context.get_function(callee, signature)(builder, unpacked), builder.block)
                builder.branch(done)
            builder.position_at_end(done)
            return result

        return signatures[0].return_type(types.int64, types.StarArgTuple.from_types(arguments)), generate

    return call


# Both are lowered straight to instructions: an overload would be compiled anew for every wording.
@infer_global(atom)
class _AtomType(AbstractTemplate):
    prefer_literal = True

    def generic(self, arguments: Any, _: Any) -> Any:
        return types.int64(arguments[0], *[types.int64] * (len(arguments) - 1))


@infer_global(emit)
class _EmitType(AbstractTemplate):
    prefer_literal = True

    def generic(self, arguments: Any, _: Any) -> Any:
        return types.none(*arguments[:2], *[types.int64] * (len(arguments) - 2))


def _mix(context: Any, builder: Any, wording: Any, atoms: Sequence[Any]) -> Any:
    mixed = context.get_constant(types.int64, stable_hash(wording.literal_value))
    for value in atoms:
        mixed = builder.mul(builder.xor(mixed, value), mixed.type(_MULTIPLIER))
        mixed = builder.xor(mixed, builder.lshr(mixed, mixed.type(32)))
    return mixed


@lower_builtin(atom, types.VarArg(types.Any))
def _lower_atom(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _mix(context, builder, signature.args[0], values[1:])


@lower_builtin(emit, types.VarArg(types.Any))
def _lower_emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """A full array keeps counting but overwrites its last item, so the caller learns what size it needs."""
    out = context.make_array(signature.args[0])(context, builder, values[0])
    one = out.nitems.type(1)
    count, last = builder.add(builder.load(out.data), one), builder.sub(out.nitems, one)
    place = builder.select(builder.icmp_signed("<", count, last), count, last)
    builder.store(_mix(context, builder, signature.args[1], values[2:]), builder.gep(out.data, [place]))
    builder.store(count, out.data)
    return context.get_dummy_value()
