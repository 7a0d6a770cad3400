//! Hands a parameter of the root to every copy under it.

use super::Preparation;
use crate::ir::{Function, Note, Value};

fn last_parameter(function: Function) -> Value {
    function.parameters().pop().expect("the root has one, and the others are given one")
}

impl Preparation<'_> {
    /// Afterwards the last parameter of each copy is that of the root. No more copies can be made then.
    pub fn pass_last_parameter_down(&mut self) {
        let mut instances = std::mem::take(&mut self.instances).into_iter();
        let (root, context) = instances.next().expect("there is a root");
        self.instances.insert(root, context);
        let mut replaced = Vec::new();
        for (old, context) in instances {
            let types = [old.global_type().parameters(), vec![last_parameter(root).ty()]].concat();
            let new = old.sibling("watched", old.result_type().function(&types));
            new.copy_abi_attributes(*old);
            new.take_body(old, &new.parameters());
            self.instances.insert(new, context);
            replaced.push((old, new));
        }
        for (old, new) in replaced {
            for call in old.callers() {
                let arguments = [call.arguments(), vec![last_parameter(call.function())]].concat();
                let made = call.similar_call(new.global_type(), *new, &arguments);
                made.copy_abi_attributes(*new);
                call.call_note(Note::GuessedCall).inspect(|note| made.set_call_note(Note::GuessedCall, note));
                call.supersede(made);
            }
        }
    }
}
