//! Has the linker confirm that each derivative is of the definitions which it chooses, or fail the link.
//!
//! `resolution.rs` only imitates it. So a script asserts that it took each file that is reached, and each weak definition.

use super::reach::Reach;
use super::resolution::Resolution;
use adcc::linker::inputs::Step;
use std::collections::BTreeMap;

/// What must hold, and the error if it does not.
#[derive(Default)]
pub struct Assertions(BTreeMap<String, String>);

impl Assertions {
    pub fn add(&mut self, reach: &Reach<'_, '_>, resolution: &Resolution<'_>) {
        for (symbol, unit) in reach.definitions() {
            let (alias, witness) = (unit.id.alias_of(&symbol), unit.id.witness_symbol());
            let is_named = |step: &Step| matches!(*step, Step::Take(object) if object == unit.object);
            let condition = match () {
                () if resolution.definition(&alias).is_some() => {
                    format!("DEFINED(\"{alias}\") ? \"{symbol}\" == \"{alias}\" : 0")
                }
                () if resolution.definition(&witness).is_some() && !resolution.inputs.steps.iter().any(is_named) => {
                    // lld collects a symbol whose value nothing uses.
                    format!("DEFINED(\"{witness}\") ? \"{witness}\" == \"{witness}\" : 0")
                }
                () => continue,
            };
            self.0.entry(condition).or_insert_with(|| {
                let object = resolution.inputs.objects[unit.object].name.replace('"', "'");
                format!(
                    "adcc differentiated `{symbol}` of {object}, but the linker chose another definition; link only one"
                )
            });
        }
    }

    pub fn script(&self) -> Option<String> {
        let lines = self.0.iter().map(|(condition, error)| format!("ASSERT({condition}, \"{error}\");\n"));
        (!self.0.is_empty()).then(|| lines.collect())
    }
}
