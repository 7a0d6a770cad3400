"""A function of a model."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from . import glue
from .binding import Binder, Slots
from .declarations import Size, declared
from .errors import ArgumentError
from .host import Entry, host
from .library import Library
from .signature import Block, Node, Role, Signature, alone_or_tuple, tree


class Function:
    """Call it for its value: what it returns and then its outputs, alone or as a tuple."""

    def __init__(self, library: Library, signature: Signature) -> None:
        self.library, self.signature, self.binder = library, signature, Binder(signature)
        self.__name__ = signature.name
        self.results = self.reader(signature.results)
        self._addresses: dict[glue.Request, int] = {}
        self._value: Entry | None = None

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        slots = self.binder.bind(arguments, keywords)
        self._value = self._value or self.entry(glue.Request("value"))
        self._value(slots)
        return self.results(slots)

    def __repr__(self) -> str:
        return f"<adcc.Function {self.signature}>"

    def declare(
        self,
        *,
        inputs: Mapping[str, Size] | None = None,
        outputs: Mapping[str, Size] | None = None,
        updates: Mapping[str, Size] | None = None,
        optional: Iterable[str] = (),
        handles: Iterable[str] = (),
    ) -> "Function":
        """The same function, with the sizes and roles that its source does not state.

        A size is a number, a formula such as "2 * n", or a tuple of those; () is one number. Outputs are returned and
        not passed. Updates are passed, and their changed copies returned. An optional pointer may be None. A handle is
        passed as an address.
        """
        sized = {Role.INPUT: inputs or {}, Role.OUTPUT: outputs or {}, Role.UPDATE: updates or {}}
        return Function(self.library, declared(self.signature, sized, optional, handles))

    def address(self, request: glue.Request) -> int:
        """Compiles on first use."""
        if request not in self._addresses:
            signature = self.signature
            if not signature.results and not signature.is_declared and signature.help_for_outputs:
                raise ArgumentError(f"what {signature} writes would be lost{signature.help_for_outputs}")
            code = glue.code(self.signature, request, self.library.facts["has_cxx"])
            self._addresses[request] = self.library.entry(code, needs_bodies=request.kind != "value")
        return self._addresses[request]

    def entry(self, request: glue.Request) -> Entry:
        return host().entry(self.address(request))

    def reader(self, nodes: Sequence[Node]) -> Callable[[Slots], Any]:
        """Takes their values from the slots of a call."""
        slot_of = self.signature.slot_of
        if len(nodes) == 1 and isinstance(nodes[0], Block):
            slot = slot_of[nodes[0].name]
            return lambda slots: plain(slots[slot])
        return lambda slots: alone_or_tuple([tree(node, lambda it: plain(slots[slot_of[it.name]])) for node in nodes])


def plain(array: Any) -> Any:
    """One number as Python's own."""
    return array if array is None or array.ndim else array.item()


def require_function(function: object) -> Function:
    if not isinstance(function, Function):
        raise ArgumentError(
            f"{function!r} is not a function of a model from adcc.load; for second derivatives, use hessian"
        )
    return function
