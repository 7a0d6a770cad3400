"""Reads a signature from what `--ad-emit=signatures` says of a function."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from .declarations import as_handle, with_role
from .errors import Error
from .fortran import Dummy
from .signature import Block, Form, Node, Role, Shape, Signature, Struct, blocks_of, member_name

Type = dict[str, Any]

QUALIFIERS = {f"DW_TAG_{name}" for name in ("typedef", "const_type", "volatile_type", "restrict_type")}
KINDS = {"float": "f", "complex_float": "c", "signed": "i", "signed_char": "i", "unsigned": "u", "unsigned_char": "u"}
WIDTHS = {"f": (4, 8), "c": (8, 16), "i": (1, 2, 4, 8), "u": (1, 2, 4, 8), "b": (1,)}
LLVM_TYPES = {"i1": "b1", "i8": "i1", "i16": "i2", "i32": "i4", "i64": "i8", "float": "f4", "double": "f8"}
INTENTS = {"INTENT(OUT)": Role.OUTPUT, "INTENT(INOUT)": Role.UPDATE}


class Unsupported(Exception):
    """Holds the name of a part whose type Python cannot make."""


def signature_of(facts: dict[str, Any]) -> Signature:
    try:
        if facts["is_variadic"]:
            raise Unsupported("...")
        if not facts["types"]:
            parameters, returned = from_code(facts)
        elif "Fortran" in facts["language"]:
            parameters, returned = from_fortran(facts, facts.get("dummies", {}))
        else:
            parameters, returned = from_c(facts)
    except Unsupported as part:
        remedy = (
            "wrap it in a function of numbers, arrays and plain structs" if facts["types"] else "compile it with -g"
        )
        raise Error(f"Python cannot call `{facts['name']}`, because of the type of `{part}`; {remedy}") from None
    return Signature(facts["name"], facts["symbol"], tuple(parameters), returned and with_role(returned, Role.OUTPUT))


def bare(type_: Type | None) -> tuple[Type, bool]:
    """Without typedefs and qualifiers, and whether it is const."""
    is_const = False
    while type_ and type_["tag"] in QUALIFIERS:
        type_, is_const = type_["of"], is_const or type_["tag"] == "DW_TAG_const_type"
    return type_ or {"tag": "void", "name": ""}, is_const


def is_template(type_: Type, name: str) -> bool:
    """Whether it is the standard library's, whose members have reserved names."""
    members = type_.get("members", [])
    return type_["name"].startswith(f"{name}<") and all(it["name"].startswith("_") or not it["name"] for it in members)


def node_of(name: str, declared: Type | None, order: Literal["C", "F"] = "C") -> Node:
    """For what is held by value."""
    type_ = bare(declared)[0]
    tag = type_["tag"].removeprefix("DW_TAG_")
    if tag == "base_type":
        encoding = type_["encoding"].removeprefix("DW_ATE_")
        kind = ("b" if type_["bytes"] == 1 else "i") if encoding == "boolean" else KINDS.get(encoding, "")
        if type_["bytes"] in WIDTHS.get(kind, ()):
            return Block(name=name, dtype=np.dtype(f"{kind}{type_['bytes']}"), form=Form.VALUE, order=order)
    elif tag == "enumeration_type":
        return node_of(name, type_["of"])
    elif tag == "array_type" and not type_["has_descriptor"] and all((count or 0) > 0 for count in type_["counts"]):
        return array_of(node_of(name, type_["of"], order), tuple(map(str, type_["counts"])), Form.VALUE)
    elif tag in ("pointer_type", "reference_type") and order == "C":
        return pointer_of(name, type_)
    elif (is_template(type_, "array") or is_template(type_, "complex")) and len(type_["members"]) == 1:
        return node_of(name, type_["members"][0]["of"])
    elif is_template(type_, "vector") or (is_template(type_, "span") and type_["bytes"] == 16):
        return container_of(name, type_)
    elif tag in ("structure_type", "class_type") and type_["members"]:
        return struct_of(name, type_, order)
    raise Unsupported(name)


def container_of(name: str, type_: Type) -> Block:
    is_span = is_template(type_, "span")
    element, *others = type_["arguments"] or [None]
    block = array_of(node_of(name, element), (None,), Form.SPAN if is_span else Form.VECTOR)
    has_own_allocator = not is_span and not bare(others[0])[0]["name"].startswith("allocator<")
    if block.shape != (None,) or block.dtype.kind in "bV" or has_own_allocator:
        raise Unsupported(name)
    return replace(block, may_be_written=is_span and not bare(element)[1])


def struct_of(name: str, type_: Type, order: Literal["C", "F"]) -> Struct:
    fields = type_["members"]
    if any(field["tag"] != "DW_TAG_member" or field["is_bit_field"] or "$" in field["name"] for field in fields):
        raise Unsupported(name)
    members = tuple(node_of(f"{name}.{it['name'] or index}", it["of"], order) for index, it in enumerate(fields))
    struct = Struct(name=name, members=members)
    layout = layout_of(struct)
    has_vectors = any(block.form is Form.VECTOR for block in blocks_of(struct))
    offsets = [field[1] for field in (layout.fields or {}).values()]
    # flang leaves the last padding out of a size.
    has_layout = offsets == [field["offset"] for field in fields] and (
        order == "F" or layout.itemsize == type_["bytes"]
    )
    if not has_layout or not (type_["is_plain"] or has_vectors):
        raise Unsupported(name)
    return struct


def layout_of(node: Node) -> np.dtype[Any]:
    """As its holder sees it."""
    if isinstance(node, Struct) and not node.is_indirect:
        return np.dtype([(member_name(member), layout_of(member)) for member in node.members], align=True)
    if isinstance(node, Struct) or node.is_indirect:
        return np.dtype(np.uintp)
    if node.form is Form.VALUE:
        return np.dtype((node.dtype, tuple(int(size or 0) for size in node.shape or ())))
    return np.dtype((np.uintp, {Form.VECTOR: (3,), Form.SPAN: (2,)}.get(node.form, ())))


def array_of(element: Node, shape: Shape | None, form: Form) -> Block:
    blocks = list(blocks_of(element))
    # NumPy cannot hold a member in Fortran's order.
    is_transposed = any(block.order == "F" and len(block.shape or ()) > 1 for block in blocks)
    if is_transposed or any(block.form is not Form.VALUE for block in blocks) or has_indirect_parts(element):
        raise Unsupported(element.name)
    if isinstance(element, Struct):
        return Block(name=element.name, dtype=layout_of(element), form=form, shape=shape, order=blocks[0].order)
    return replace(element, form=form, shape=(*(shape or (None,)), *element.shape) if element.shape else shape)


def has_indirect_parts(node: Node) -> bool:
    return node.is_indirect or (isinstance(node, Struct) and any(map(has_indirect_parts, node.members)))


def pointer_of(name: str, type_: Type) -> Node:
    target, is_const = bare(type_.get("of"))
    is_reference = type_["tag"] == "DW_TAG_reference_type"
    if target["name"] == "char" and not is_reference and is_const:
        return Block(name=name, dtype=np.dtype("u1"), form=Form.STRING, shape=(None,))
    try:
        if target["tag"] == "DW_TAG_pointer_type":
            raise Unsupported(name)
        node = node_of(name, target)
    except Unsupported:
        if is_reference:
            raise
        return as_handle(name)
    if isinstance(node, Block) and node.form is Form.VALUE:
        block = replace(node, form=Form.POINTER) if is_reference else array_of(node, None, Form.POINTER)
        return replace(block, may_be_written=not is_const)
    if isinstance(node, Struct) and not is_reference:
        try:
            node = replace(node, as_array=replace(array_of(node, None, Form.POINTER), may_be_written=not is_const))
        except Unsupported:
            pass
    return replace(node, is_indirect=True)


def name_at(facts: dict[str, Any], index: int) -> str:
    return str(facts["names"].get(str(index)) or f"arg{index}")


def from_c(facts: dict[str, Any]) -> tuple[list[Node], Node | None]:
    result, *types = facts["types"]
    parameters = [node_of(name_at(facts, index), type_) for index, type_ in enumerate(types)]
    is_address = bare(result)[0]["tag"] in ("DW_TAG_pointer_type", "DW_TAG_reference_type")
    returned = (
        None if bare(result)[0]["tag"] == "void" else as_handle("return") if is_address else node_of("return", result)
    )
    if returned and any(block.form not in (Form.VALUE, Form.HANDLE, Form.VECTOR) for block in blocks_of(returned)):
        raise Unsupported("return")
    # Otherwise some struct is passed in pieces, and the code's arguments are not the source's.
    if len(facts["passed"]) == len(types) and all(it["is_whole"] for it in facts["passed"]):
        for index, (node, passed) in enumerate(zip(parameters, facts["passed"], strict=True)):
            if isinstance(node, Block) and node.form is Form.POINTER and passed["only_reads"]:
                parameters[index] = replace(node, may_be_written=False)
    return parameters, returned


def from_fortran(facts: dict[str, Any], dummies: dict[str, Dummy]) -> tuple[list[Node], Node | None]:
    result, *types = facts["types"]
    # The debug information has a character's length as one more argument.
    types = types[: len(facts["passed"]) - len(facts["texts"])]
    names = [name_at(facts, index) for index in range(len(types))]
    # An array or a derived type is returned through one more argument, which comes first and has no name.
    has_result = not result and bool(types) and set(facts["names"]) == set(map(str, range(len(types) - 1)))
    if has_result:
        own = dummies.keys() - facts["names"].values()
        names, dummies = (
            ["return", *names[:-1]],
            {"return" if name in own else name: it for name, it in dummies.items()},
        )
    parameters = []
    for index, (name, type_, passed) in enumerate(zip(names, types, facts["passed"], strict=False)):
        length = facts["texts"].get(str(index - has_result))
        if length is None:
            node = fortran_argument(name, type_, passed, dummies.get(name))
        else:
            node = Block(name=name, dtype=np.dtype("u1"), form=Form.CHARACTER, shape=(str(length) if length else None,))
        parameters.append(with_role(node, Role.OUTPUT) if name == "return" else node)
    if len(facts["passed"]) != len(types) + len(facts["texts"]):
        raise Unsupported(names[-1])
    return parameters, node_of("return", result, "F") if result else None


def fortran_argument(name: str, type_: Type, passed: dict[str, Any], dummy: Dummy | None) -> Node:
    attributes = dummy["attributes"] if dummy else []
    if type_.get("is_allocatable") or {"OPTIONAL", "VALUE"} <= set(attributes):
        raise Unsupported(name)
    if type_["tag"] == "DW_TAG_array_type":
        counts = tuple(str(count) if count else None for count in type_["counts"])
        form = Form.DESCRIPTOR if type_["has_descriptor"] else Form.POINTER
        node: Node = array_of(node_of(name, type_["of"], "F"), tuple(dummy["shape"]) if dummy else counts, form)
        if not counts or (form is Form.DESCRIPTOR and next(blocks_of(node)).dtype.names):
            raise Unsupported(name)
    else:
        node = node_of(name, type_, "F")
        if passed["type"] == "ptr" and "VALUE" not in attributes:
            node = replace(node, form=Form.POINTER) if isinstance(node, Block) else replace(node, is_indirect=True)
        elif isinstance(node, Struct):
            raise Unsupported(name)
    role = next((INTENTS[it] for it in attributes if it in INTENTS), Role.INPUT)
    if isinstance(node, Block) and node.form is not Form.VALUE:
        # Only the descriptor is known to be read, and not the array behind it.
        only_reads = "INTENT(IN)" in attributes or (passed["only_reads"] and node.form is Form.POINTER)
        node = replace(node, may_be_written=not only_reads, is_optional="OPTIONAL" in attributes)
    return with_role(node, role)


def from_code(facts: dict[str, Any]) -> tuple[list[Node], Node | None]:
    """Without debug information, a pointer is taken for an array of what the function loads and stores through it."""
    order: Literal["C", "F"] = "F" if "Fortran" in facts["language"] else "C"

    def number(name: str, types: list[str]) -> Block:
        if len(types) != 1 or types[0] not in LLVM_TYPES:
            raise Unsupported(name)
        return Block(name=name, dtype=np.dtype(LLVM_TYPES[types[0]]), form=Form.VALUE, order=order)

    def parameter(name: str, passed: dict[str, Any]) -> Node:
        if order == "C" and not passed["is_whole"]:
            raise Unsupported(name)
        if passed["type"] != "ptr":
            return number(name, [passed["type"]])
        block = number(name, passed["accesses"] if passed["is_used"] else ["double"])
        return replace(block, form=Form.POINTER, shape=None, may_be_written=not passed["only_reads"])

    parameters = [parameter(f"arg{index}", passed) for index, passed in enumerate(facts["passed"])]
    return parameters, None if facts["result"] == "void" else number("return", [facts["result"]])
