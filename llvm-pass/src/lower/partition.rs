//! Keeps what LLVM optimises at once small, since its time grows faster than the size of a block or a function.
//!
//! A long block becomes calls of *pieces*, and the values that pass between them go through a frame on the stack, as they
//! would have in spilling. A tree of calls is inlined only up to a budget.

use crate::ir::{Block, Builder, Function, Map, Op, OrderedMap, Set, Value};
use crate::rules::ScalarRule;
use crate::runtime::Operation;

/// In instructions.
pub const LONGEST_BLOCK: usize = 2000;
const PIECE: std::ops::RangeInclusive<usize> = 40..=300;
const INLINED_INTO_ONE: usize = 1000;
const ALWAYS_INLINED: usize = 30;

/// Whether an instruction does the same in another frame.
fn can_move(at: Value, generated: &Set<Function>) -> bool {
    match at.op() {
        Op::Phi | Op::Alloca | Op::LandingPad => false,
        Op::Call => {
            at.callee().is_some_and(|callee| generated.contains(&callee))
                || ScalarRule::of(at).is_some()
                || matches!(
                    at.operation(),
                    Some(
                        Operation::Push | Operation::Pop | Operation::Locate | Operation::MirrorAt | Operation::StopIf
                    )
                )
        }
        _ => at.next().is_some(),
    }
}

fn pieces_of(block: Block, generated: &Set<Function>) -> Vec<Vec<Value>> {
    let instructions = Some(block.instructions()).filter(|all| all.len() > LONGEST_BLOCK).unwrap_or_default();
    let runs = instructions.split(|&at| !can_move(at, generated)).flat_map(|run| run.chunks(*PIECE.end()));
    runs.filter(|run| PIECE.contains(&run.len())).map(<[Value]>::to_vec).collect()
}

/// Where the values lie that are made on one side of a piece's edge and used on the other.
struct Frame {
    offsets: OrderedMap<Value, u64>,
    bytes: u64,
}

impl Frame {
    fn new(function: Function, piece_of: &Map<Value, usize>) -> Frame {
        let mut frame = Frame { offsets: OrderedMap::default(), bytes: 0 };
        for user in function.instructions() {
            for value in user.operands().filter(|value| value.is_instruction() || value.is_parameter()) {
                if piece_of.get(&value) != piece_of.get(&user) && !frame.offsets.contains_key(&value) {
                    frame.offsets.insert(value, frame.bytes);
                    frame.bytes += function.module().stride_of(value.ty()).next_multiple_of(8);
                }
            }
        }
        frame
    }

    fn address(&self, builder: &Builder, start: Value, value: Value) -> Value {
        builder.offset(start, builder.module.i64(self.offsets[&value] as i64))
    }

    fn read(&self, builder: &Builder, start: Value, value: Value) -> Value {
        let load = builder.load(value.ty(), self.address(builder, start, value));
        load.set_alignment(8);
        load
    }

    fn write(&self, builder: &Builder, start: Value, value: Value, copy: Value) {
        builder.store(copy, self.address(builder, start, value)).set_alignment(8);
    }

    fn outline(&self, piece: &[Value]) -> Function {
        let (whole, module) = (piece[0].function(), piece[0].function().module());
        let function = whole.sibling("piece", module.void().function(&[module.pointer()]));
        // The second keeps the SLP vectoriser out, which is slow here and finds little.
        ["noinline", "noimplicitfloat"].into_iter().for_each(|wish| function.add_attribute(wish));
        if whole.has_attribute("optnone") {
            function.add_attribute("optnone");
        }
        function.add_parameter_attribute(0, "noalias");
        let (builder, start) = (Builder::at_end(function.add_block()), function.parameters()[0]);
        let mut copies: Map<Value, Value> = Map::default();
        for &at in piece {
            let copy = builder.copy_with(at, |value| match copies.get(&value) {
                Some(&copy) => copy,
                None if self.offsets.contains_key(&value) => {
                    *copies.entry(value).or_insert_with(|| self.read(&builder, start, value))
                }
                None => value,
            });
            copy.copy_location(at);
            copies.insert(at, copy);
            if self.offsets.contains_key(&at) {
                self.write(&builder, start, at, copy);
            }
        }
        builder.ret(None);
        function.adopt_locations();
        function
    }
}

fn cut_long_blocks(function: Function, generated: &Set<Function>) -> Vec<Function> {
    let pieces = Vec::from_iter(function.blocks().into_iter().flat_map(|block| pieces_of(block, generated)));
    let Some(first) = pieces.first() else { return Vec::new() };
    let piece_of: Map<Value, usize> =
        pieces.iter().enumerate().flat_map(|(index, piece)| piece.iter().map(move |&at| (at, index))).collect();
    let frame = Frame::new(function, &piece_of);
    let outlined = Vec::from_iter(pieces.iter().map(|piece| frame.outline(piece)));
    let start = Builder::before(first[0]).slot(function.module().int(64).array(frame.bytes / 8));
    for (piece, &callee) in pieces.iter().zip(&outlined) {
        let builder = Builder::before(piece[0]);
        builder.call(callee, &[start]);
        for &at in piece.iter().filter(|at| at.users().iter().any(|user| !piece_of.contains_key(user))) {
            at.replace_uses(frame.read(&builder, start, at));
        }
    }
    for &value in frame.offsets.keys().filter(|value| !piece_of.contains_key(value)) {
        frame.write(&Builder::after(if value.is_parameter() { start } else { value }), start, value, value);
    }
    pieces.iter().flatten().filter(|at| at.is_used()).for_each(|at| at.replace_uses(at.ty().poison()));
    pieces.into_iter().flatten().for_each(Value::erase);
    function.adopt_locations();
    outlined
}

/// The size of a function once LLVM has inlined all that it still may.
fn limit_inlining(function: Function, generated: &Set<Function>, sizes: &mut Map<Function, usize>) -> usize {
    if let Some(&size) = sizes.get(&function) {
        return size;
    }
    sizes.insert(function, 0);
    let mut inlined = 0;
    for callee in function.call_sites().into_iter().filter_map(Value::callee).filter(|it| generated.contains(it)) {
        let size = limit_inlining(callee, generated, sizes);
        if size > ALWAYS_INLINED && inlined + size > INLINED_INTO_ONE && !callee.has_attribute("alwaysinline") {
            callee.add_attribute("noinline");
        }
        inlined += if callee.has_attribute("noinline") { 0 } else { size };
    }
    sizes.insert(function, function.size() + inlined);
    sizes[&function]
}

pub fn partition(functions: &[Function]) {
    let (generated, mut sizes) = (Set::from_iter(functions.iter().copied()), Map::default());
    let pieces = Vec::from_iter(functions.iter().flat_map(|&function| cut_long_blocks(function, &generated)));
    let optimised = functions.iter().copied().chain(pieces).filter(|function| !function.has_attribute("optnone"));
    optimised.for_each(|function| _ = limit_inlining(function, &generated, &mut sizes));
}
