"""Writes the request for one way of calling a function, as `void ENTRY(void **slots)` in C or C++."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from .errors import WRAPPER_FILE
from .signature import Role, Signature
from .wrapper import RUN, Wrapper, memory_type, quoted

ENTRY = "adcc_python_entry"
PART = "adcc_python_part"

Kind = Literal["value", "forward", "record", "gradient", "jacobian", "hessian", "sparse_jacobian", "sparse_hessian"]


class Request(NamedTuple):
    """Its slots are the signature's and the extents, and then:

    forward, gradient: a shadow for each marked slot
    record: the same, and a place for the record
    a matrix: all the inputs in a row, all the results, the matrix, and the length of each slot
    """

    kind: Kind
    wanted: tuple[int, ...] = ()  # the slots to differentiate by
    results: tuple[int, ...] = ()  # of a gradient or a matrix


def listed(items: Iterable[str]) -> str:
    return ", ".join(items)


def code(signature: Signature, request: Request, is_cxx: bool) -> str:
    wrapper = Wrapper(signature)
    helper, call = (matrix if request.kind.endswith(("jacobian", "hessian")) else sweep)(wrapper, request)
    lines = ["#include <ad.h>", "#include <stdbool.h>"]
    if is_cxx:
        lines += ["#include <exception>", *(["#include <vector>"] if wrapper.uses_vectors else [])]
        stop = '__adcc_stop_caught(false, "error: `%s` threw an exception: %s", ' + quoted(signature.name)
        call = (
            f'try {{ {call} }} catch (const std::exception &e) {{ {stop}, e.what()); }} catch (...) {{ {stop}, "?"); }}'
        )
    lines += [f"#line 1 {quoted(WRAPPER_FILE)}", *wrapper.lines, helper]
    lines += ['extern "C"' if is_cxx else "", f"void {ENTRY}(void **slots) {{ {call} }}", ""]
    return "\n".join(lines)


def sweep(wrapper: Wrapper, request: Request) -> tuple[str, str]:
    signature, types = wrapper.signature, wrapper.types
    arguments = [f"({type_} *)slots[{slot}]" for slot, type_ in enumerate(types)]
    if request.kind == "value":
        return "", f"{RUN}({listed(arguments)});"
    marked = shadowed(signature, request)
    for shadow, slot in enumerate(marked, len(types)):
        arguments[slot] = f"AD_WRT({arguments[slot]}, ({types[slot]} *)slots[{shadow}])"
    if request.kind == "forward":
        return "", f"__ad_forward({RUN}, {listed(arguments)});"
    if request.kind == "record":
        return "", f"__ad_record((ad_pullback **)slots[{len(types) + len(marked)}], {RUN}, {listed(arguments)});"
    # A returned value has a known seed, which lets more loops be reversed as they run.
    [result] = request.results
    names = listed("&value" if slot == result else f"a{slot}" for slot in range(len(types)))
    start = "0" if signature.blocks[result].role is Role.OUTPUT else f"*a{result}"
    body = f"{types[result]} value = {start}; {RUN}({names}); return value;"
    helper = f"static {types[result]} {PART}({wrapper.parameters}) {{ {body} }}"
    return helper, f"*({types[result]} *)slots[{result}] = __ad_reverse({PART}, {listed(arguments)});"


def shadowed(signature: Signature, request: Request) -> tuple[int, ...]:
    """The wanted slots come first."""
    return tuple(it for it in signature.marked(request.wanted) if it in request.wanted or it not in request.results)


def matrix(wrapper: Wrapper, request: Request) -> tuple[str, str]:
    """A matrix is that of one array by another, so the blocks are laid end to end in `x` and `y`."""

    def starts(slots: tuple[int, ...]) -> tuple[dict[int, str], str]:
        sums = [" + ".join(["0", *(f"n[{slot}]" for slot in slots[:end])]) for end in range(len(slots) + 1)]
        return dict(zip(slots, sums, strict=False)), sums[-1]

    (in_x, x_length), (in_y, y_length) = starts(request.wanted), starts(request.results)
    before, after = [], []
    for slot in dict.fromkeys(request.wanted + request.results):
        block, each = wrapper.signature.blocks[slot], f"for (long i = 0; i < n[{slot}]; i++)"
        is_double = memory_type(block.dtype) == "double"
        start = f"x[{in_x[slot]} + i]" if slot in in_x else "0" if block.role is Role.OUTPUT else f"a{slot}[i]"
        if slot in in_y and is_double:
            before.append(f"{each} y[{in_y[slot]} + i] = {start}; a{slot} = y + {in_y[slot]};")
        elif slot not in in_y and is_double and not block.may_be_written:
            before.append(f"a{slot} = (double *)x + {in_x[slot]};")
        else:
            before.append(f"{each} a{slot}[i] = {start};")
            after += [f"{each} y[{in_y[slot]} + i] = a{slot}[i];"] if slot in in_y else []
    count = len(wrapper.types)
    body = [*before, f"{RUN}({listed(f'a{slot}' for slot in range(count))});", *after]
    helper = "\n".join(
        [f"static void {PART}(const double *x, double *y, const long *n, {wrapper.parameters}) {{", *body, "}"]
    )
    place = f"({'struct ad_sparse' if request.kind.startswith('sparse') else 'double'} *)slots[{count + 2}]"
    marks = f"AD_IN((const double *)slots[{count}], {x_length}), AD_OUT((double *)slots[{count + 1}], {y_length})"
    arguments = listed(f"({type_} *)slots[{slot}]" for slot, type_ in enumerate(wrapper.types))
    call = f"__ad_{request.kind}({place}, {PART}, {marks}, n, {arguments});"
    return helper, f"const long *n = (const long *)slots[{count + 3}]; {call}"
