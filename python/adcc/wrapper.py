"""Writes a C function that takes a pointer to each block, and calls the model's function in the way that it expects."""

import math
from typing import Any

import numpy as np

from .signature import Block, Form, Node, Role, Signature, Struct

RUN = "adcc_python_run"
TARGET = "adcc_python_target"
MISFIT = "adcc_python_wrong_size"

INTEGERS = {1: "char", 2: "short", 4: "int", 8: "long"}
REALS = {"f4": "float", "f8": "double", "c8": "float", "c16": "double"}
# From flang's ISO_Fortran_binding.h.
DESCRIPTOR_VERSION = 20240719
DESCRIPTOR_TYPES = {"i1": 7, "i2": 8, "i4": 9, "i8": 10, "f4": 27, "f8": 28, "c8": 34, "c16": 35, "b1": 39}


def quoted(text: str) -> str:
    return (
        '"'
        + "".join(chr(byte) if 32 <= byte < 127 and byte not in b'"\\?' else f"\\{byte:03o}" for byte in text.encode())
        + '"'
    )


def memory_type(dtype: np.dtype[Any]) -> str:
    """What the block's pointer points to."""
    if dtype.kind in "iu":
        return f"{'signed' if dtype.kind == 'i' else 'unsigned'} {INTEGERS[dtype.itemsize]}"
    return "void" if dtype.names else "bool" if dtype.kind == "b" else REALS[dtype.str[1:]]


class Wrapper:
    def __init__(self, signature: Signature) -> None:
        self.signature = signature
        self.types = [*(memory_type(block.dtype) for block in signature.blocks), "const long"]
        self.parameters = ", ".join(f"{type_} *a{slot}" for slot, type_ in enumerate(self.types))
        self.uses_vectors = any(block.form is Form.VECTOR for block in signature.blocks)
        self.lines: list[str] = []
        self.before: list[str] = []
        self.after: list[str] = []
        self.named_types: dict[str, str] = {}
        self.define()

    def define(self) -> None:
        signature = self.signature
        types = [self.type_of(node) for node in signature.parameters]
        arguments = [self.variable(type_) for type_ in types]
        for node, argument in zip(signature.parameters, arguments, strict=True):
            self.connect(node, argument)
        for node in signature.parameters:
            if isinstance(node, Block) and node.form is Form.CHARACTER:
                types, arguments = [*types, "long"], [*arguments, *self.extents(node)]
        call, result = f"{TARGET}({', '.join(arguments)});", "void"
        if signature.returned:
            result = self.type_of(signature.returned)
            call, mark = f"{result} result = {call}", len(self.before)
            self.connect(signature.returned, "result")
            del self.before[mark:]
        self.lines.append(f"{result} {TARGET}({', '.join(types) or 'void'}) __asm__({quoted(signature.symbol)});")
        self.lines += [f"static void {RUN}({self.parameters}) {{", *self.before, call, *self.after, "}"]

    def variable(self, type_: str) -> str:
        name = f"v{len(self.before)}"
        self.before.append(f"{type_} {name};")
        return name

    def struct(self, body: str) -> str:
        if body not in self.named_types:
            self.named_types[body] = f"adcc_python_type{len(self.named_types)}"
            self.lines.append(f"typedef struct {{ {body} }} {self.named_types[body]};")
        return self.named_types[body]

    def element_type(self, dtype: np.dtype[Any]) -> str:
        if dtype.names:
            fields = [dtype[name] for name in dtype.names]
            members = (
                f"{self.element_type(it.base)} m{index}[{math.prod(it.shape)}];" for index, it in enumerate(fields)
            )
            return self.struct(" ".join(members))
        return f"{'_Complex ' if dtype.kind == 'c' else ''}{memory_type(dtype)}"

    def type_of(self, node: Node, is_held: bool = False) -> str:
        """As a parameter or a member, or as the variable that an indirect one points to."""
        if node.is_indirect and not is_held:
            return "void *"
        if isinstance(node, Struct):
            return self.struct(" ".join(f"{self.type_of(it)} m{index};" for index, it in enumerate(node.members)))
        element = self.element_type(node.dtype)
        match node.form:
            case Form.VALUE:
                return self.struct(f"{element} at[{count_of(node)}];") if node.shape else element
            case Form.VECTOR:
                return f"std::vector<{element}>"
            case Form.SPAN:
                return self.struct("void *start; long size;")
        return "void *"

    def extents(self, block: Block) -> list[str]:
        blocks = self.signature.blocks
        first = sum(len(it.shape or ()) for it in blocks[: self.signature.slot_of[block.name]] if it.needs_extents)
        return [f"a{len(blocks)}[{first + dimension}]" for dimension in range(len(block.shape or ()))]

    def connect(self, node: Node, place: str) -> None:
        """Fills the place from the blocks before the call, and the blocks from the place after it."""
        if node.is_indirect:
            pointer, place = place, self.variable(self.type_of(node, is_held=True))
            self.before.append(f"{pointer} = &{place};")
        if isinstance(node, Struct):
            for index, member in enumerate(node.members):
                self.connect(member, f"{place}.m{index}")
            return
        element = "void *" if node.form is Form.HANDLE else self.element_type(node.dtype)
        start, back = f"(({element} *)a{self.signature.slot_of[node.name]})", ""
        match node.form:
            case Form.VALUE | Form.HANDLE:
                each = f"for (long i = 0; i < {count_of(node)}; i++)"
                held = f"{place}.at[i]" if node.shape else place
                fill, back = f"{each} {held} = {start}[i];", f"{each} {start}[i] = {held};"
            case Form.VECTOR:
                [size] = self.extents(node)
                fill = f"{place}.assign({start}, {start} + {size});"
                back = f"if ((long){place}.size() != {size}) {MISFIT}({quoted(node.name)}, {place}.size(), {size});"
                back += f" else for (long i = 0; i < {size}; i++) {start}[i] = {place}[i];"
                self.lines.append(f'extern "C" void {MISFIT}(const char *, long, long) noexcept;')
            case Form.SPAN:
                fill = f"{place}.start = {start}, {place}.size = {self.extents(node)[0]};"
            case Form.DESCRIPTOR:
                fill = f"{place} = {f'!{start} ? 0 : ' if node.is_optional else ''}&{self.descriptor(node, start)};"
            case _:
                fill = f"{place} = {start};"
        self.before.append(fill)
        if node.role is not Role.INPUT:
            self.after.append(back)

    def descriptor(self, block: Block, start: str) -> str:
        extents, size = self.extents(block), str(block.dtype.itemsize)
        fields = f"void *start; long bytes; int version; char rank, type, attribute, extra; long dimensions[{len(extents)}][3];"
        dimensions = ", ".join(
            f"{{1, {it}, {' * '.join([size, *extents[:index]])}}}" for index, it in enumerate(extents)
        )
        kind = f"{size}, {DESCRIPTOR_VERSION}, {len(extents)}, {DESCRIPTOR_TYPES[block.dtype.str[1:]]}"
        name = f"v{len(self.before)}"
        self.before.append(f"{self.struct(fields)} {name} = {{{start}, {kind}, 0, 0, {{{dimensions}}}}};")
        return name


def count_of(block: Block) -> int:
    return math.prod(int(size or 0) for size in block.shape or ())
