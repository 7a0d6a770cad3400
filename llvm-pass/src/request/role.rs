//! The requests that a driver of matrices makes. `watch/` gives them their meaning.

use crate::ir::{Function, Note};

/// Which of a driver's runs a request is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Survey,
    /// The only one after the survey.
    Last,
    Any,
}

impl Role {
    const NAMES: [(Role, &str); 3] = [(Role::Survey, "survey"), (Role::Last, "last"), (Role::Any, "any")];

    pub fn of(target: Function) -> Option<Role> {
        let note = target.note(Note::Role)?;
        Role::NAMES.into_iter().find(|row| row.1 == note).map(|row| row.0)
    }

    /// A copy of a target that also takes the watch.
    pub fn given_to(self, target: Function) -> Function {
        let types = [target.global_type().parameters(), vec![target.module().pointer()]].concat();
        let (watched, copy) = (target.sibling("watched", target.result_type().function(&types)), target.duplicate());
        watched.take_body(copy, &watched.parameters());
        copy.erase_function();
        watched.set_note(Note::Role, Role::NAMES[self as usize].1);
        watched
    }
}
