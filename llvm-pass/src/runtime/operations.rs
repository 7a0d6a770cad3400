//! The calls of the runtime that one stage makes and a later one must know again.

use crate::ir::{Builder, Function, Module, Value};

/// All but `Stop`, `StopIf`, `ShadowFree` and `Forget` take the request's context first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// `(site, bytes)`: takes room on the tape.
    Push,
    /// `(site, bytes)`: gives it back, and returns its address.
    Pop,
    /// `(bytes)`: a zeroed block that ends with the request.
    ShadowNew,
    ShadowFree,
    /// Whether a shadow is the request's own.
    Owns,
    /// The shadow of an address, in the map if it has none of its own.
    Locate,
    MapAt,
    /// Like `Locate`, in a mirror. What it gives serves the whole of an object.
    MirrorAt,
    /// `(primal, shadow, bytes)`: makes the map find a shadow that lies elsewhere.
    Bind,
    /// Ends a request.
    Release,
    /// These do to shadows what a fill or a copy does to memory.
    Clear,
    Move,
    MoveLinks,
    MoveLinksApart,
    PullFloat,
    PullDouble,
    /// Stops if a copy that takes its reals to be aligned would meet one that is not.
    ExpectAligned,
    /// Frees a block when the request ends.
    Defer,
    /// `(start, bytes)`: these bytes have just been overwritten by constants. Only the engine sees it.
    Forget,
    Stop,
    StopIf,
    TeamJoin,
}

const NAMES: [(Operation, &str); 22] = [
    (Operation::Push, "push"),
    (Operation::Pop, "pop"),
    (Operation::ShadowNew, "shadow_new"),
    (Operation::ShadowFree, "shadow_free"),
    (Operation::Owns, "owns"),
    (Operation::Locate, "locate"),
    (Operation::MapAt, "map_at"),
    (Operation::MirrorAt, "mirror_at"),
    (Operation::Bind, "bind"),
    (Operation::Release, "release"),
    (Operation::Clear, "clear"),
    (Operation::Move, "move"),
    (Operation::MoveLinks, "move_links"),
    (Operation::MoveLinksApart, "move_links_apart"),
    (Operation::PullFloat, "pull_float"),
    (Operation::PullDouble, "pull_double"),
    (Operation::ExpectAligned, "expect_aligned"),
    (Operation::Defer, "defer"),
    (Operation::Forget, "forget"),
    (Operation::Stop, "stop"),
    (Operation::StopIf, "stop_if"),
    (Operation::TeamJoin, "team_join"),
];

impl Operation {
    pub fn of(function: Function) -> Option<Operation> {
        let symbol = function.name();
        let name = symbol.strip_prefix(super::PREFIX)?;
        NAMES.into_iter().find(|row| row.1 == name).map(|row| row.0)
    }

    pub fn calls_in(self, module: Module) -> Vec<Value> {
        module
            .function(&format!("{}{}", super::PREFIX, NAMES[self as usize].1))
            .map(Function::callers)
            .unwrap_or_default()
    }

    pub fn build(self, builder: &Builder, arguments: &[Value]) -> Value {
        let name = NAMES[self as usize].1;
        if self != Operation::Forget {
            return super::call(builder, name, arguments);
        }
        let call = builder.call_named(&format!("{}{name}", super::PREFIX), builder.module.void(), arguments);
        call.callee().inspect(|callee| callee.add_attribute("nounwind"));
        call
    }
}

impl Value {
    pub fn operation(self) -> Option<Operation> {
        Operation::of(self.callee()?)
    }

    pub fn performs(self, operation: Operation) -> bool {
        self.operation() == Some(operation)
    }
}
