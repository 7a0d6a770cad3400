"""What a derivative is taken of, and by."""

from collections.abc import Callable, Sequence
from typing import Any

from .binding import Slots
from .errors import ArgumentError
from .signature import Block, Node, Role, Signature, tree

Argnums = int | str | Sequence[int | str]


class Choice:
    """The arguments that `argnums` names, by position or by name."""

    def __init__(self, signature: Signature, argnums: Argnums) -> None:
        self.signature, self.is_single = signature, not isinstance(argnums, tuple | list | range)
        self.nodes = [self.argument(it) for it in (argnums if isinstance(argnums, tuple | list | range) else [argnums])]
        self.wanted = tuple(slot for slot in signature.real_slots(*self.nodes) if slot < len(signature.inputs))
        if not self.nodes or len(set(self.wanted)) < len(self.wanted):
            raise ArgumentError(f"argnums must name one argument or more, each once, but is {argnums}")

    def argument(self, argnum: object) -> Node:
        nodes = self.signature.arguments
        for index, node in enumerate(nodes):
            if argnum in (index, index - len(nodes), node.name):
                if not self.signature.real_slots(node):
                    raise ArgumentError(
                        f"`{node.name}` holds no reals, so choose another with argnums: {self.signature}"
                    )
                return node
        raise ArgumentError(f"argnums is {argnum!r}, but there is no such argument in {self.signature}")

    def shaped(self, leaf: Callable[[int], Any]) -> Any:
        """Like the arguments, from a value for each slot."""
        trees = [derivative_tree(self.signature, node, leaf, of_inputs=True) for node in self.nodes]
        return trees[0] if self.is_single else tuple(trees)

    def require_present(self, slots: Slots) -> None:
        for slot in self.wanted:
            if slots[slot] is None:
                raise ArgumentError(f"`{self.signature.blocks[slot].name}` is None, so it has no derivative")


def derivative_tree(signature: Signature, node: Node, leaf: Callable[[int], Any], of_inputs: bool = False) -> Any:
    def at(block: Block) -> Any:
        return None if of_inputs and block.role is Role.OUTPUT else leaf(signature.slot_of[block.name])

    return tree(node, at, only_reals=True)


def split_results(signature: Signature, has_aux: bool) -> tuple[list[Node], list[Node]]:
    """Those that are differentiated, and the others."""
    first = [node for node in signature.results if signature.real_slots(node)][:1]
    if not first:
        raise ArgumentError(f"{signature} has no real result{signature.help_for_outputs}")
    return (first, [node for node in signature.results if node is not first[0]]) if has_aux else (signature.results, [])


def objective(signature: Signature, has_aux: bool) -> tuple[int, list[Node]]:
    """The slot of the one real that a gradient or a Hessian is taken of, and the other results."""
    results, others = split_results(signature, has_aux)
    if len(results) > 1:
        raise ArgumentError(f"{signature} has several results; pass has_aux=True to differentiate the first real one")
    [node] = results
    if not isinstance(node, Block) or node.dtype.kind != "f" or node.shape is None or set(node.shape) - {"1"}:
        raise ArgumentError(f"the result of {signature} is not one real number; use jacobian or vjp")
    return signature.slot_of[node.name], others
