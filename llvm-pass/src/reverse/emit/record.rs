//! The forward half: a copy of a region's ordinary instructions, and the writes to the tape.

use super::{Emitter, Region, tape};
use crate::ir::{Block, Builder, Function, LoopId, Map, Value, copy_blocks};
use crate::reverse::plan::Recipe;
use crate::runtime::Operation;

pub struct Recording<'a> {
    emitter: &'a Emitter<'a>,
    region: Region<'a>,
    copies: Map<Value, Value>,
}

impl<'a> Recording<'a> {
    /// Copies a region into a function. `copies` holds the values that it uses from outside.
    pub fn run(
        emitter: &'a Emitter,
        region: Region<'a>,
        into: Function,
        mut copies: Map<Value, Value>,
        is_skipped: impl Fn(Value) -> bool,
    ) -> Recording<'a> {
        copy_blocks(region.0, into, &mut copies, |at| !emitter.code.is_linear(at) && !is_skipped(at));
        Recording { emitter, region, copies }
    }

    pub fn copy_of(&self, value: Value) -> Value {
        self.copies.get(&value).copied().unwrap_or(value)
    }

    pub fn block(&self, block: Block) -> Block {
        self.copy_of(block.as_value()).as_block().expect("a block's copy is a block")
    }

    fn context(&self) -> Value {
        self.copy_of(self.emitter.code.hidden_parameters()[0])
    }

    fn at_end_of(&self, block: Block) -> Builder {
        Builder::before(self.block(block).terminator())
    }

    /// The blocks that are recorded along with the given replayed loop, or with the first run.
    fn blocks_in(&self, replayed: Option<LoopId>) -> impl Iterator<Item = Block> + '_ {
        let Emitter { code, plan, .. } = self.emitter;
        self.region
            .0
            .iter()
            .copied()
            .filter(move |&block| plan.replay.records_first_run() || code.replayed_loop_of(block) == replayed)
    }

    /// Makes the run a recording.
    pub fn record(&self, replayed: Option<LoopId>) {
        let Emitter { code, plan, tape, .. } = self.emitter;
        for (block, record) in self.blocks_in(replayed).filter_map(|block| Some((block, tape.records.get(&block)?))) {
            let builder = self.at_end_of(block);
            for (value, address) in record.addresses(&builder, Operation::Push, self.context()) {
                tape::write(&builder, self.copy_of(value), address);
            }
        }
        for (header, each) in self.blocks_in(replayed).filter_map(|block| Some((block, plan.loops.get(&block)?))) {
            let before = self.at_end_of(code.cfg.preheader(each.id));
            let after = Builder::before(self.block(code.exit_of(each.id)).first_ordinary());
            for array in tape.arrays_of(header) {
                let (start, within) = (
                    array.transfer(&before, Operation::Push, self.context(), self.copy_of(each.back_edges)),
                    self.at_end_of(array.home),
                );
                tape::write(
                    &within,
                    self.copy_of(array.value),
                    array.element(&within, start, self.copy_of(each.counter)),
                );
                array
                    .address_record(&after, Operation::Push, self.context())
                    .inspect(|&record| tape::write(&after, start, record));
            }
        }
    }

    fn kept(&self) -> impl Iterator<Item = Value> + '_ {
        self.emitter.plan.recipes.iter().filter(|(_, recipe)| matches!(recipe, Recipe::Keep)).map(|(&value, _)| value)
    }

    /// What a reversal in the same frame is given: the hidden parameters, and a slot for each kept value.
    pub fn frame(&self) -> Map<Value, Value> {
        let builder = self.at_end_of(self.region.0[0]);
        let hidden = self.emitter.code.hidden_parameters().map(|parameter| (parameter, self.copy_of(parameter)));
        self.kept().map(|value| (value, builder.slot(value.ty()))).chain(hidden).collect()
    }

    /// Fills the slots of the kept values.
    pub fn keep(&self, frame: &Map<Value, Value>) {
        for value in self.kept() {
            let copy = self.copy_of(value);
            if copy.is_parameter() { Builder::after(frame[&value]) } else { Builder::after(copy) }
                .store(copy, frame[&value]);
        }
    }
}
