//! Sums that all indices make into one array, such as the gradient of a model's weights, are gathered by each thread
//! first. Atomic additions to so few addresses would run one at a time.

use super::accesses::{Window, roots};
use super::arrays::ArrayUse;
use super::sharing;
use crate::ir::{Builder, FloatTest, Function, Real, Type, Value};

/// What a GPU's thread can spare of its registers.
const MOST_REALS: i64 = 64;

/// On the CPU, the runtime gives each thread a copy of such an array.
pub fn make_plain_for_cpu(body: Function, arrays: &[ArrayUse]) {
    let pointers = body.parameters().into_iter().filter(|parameter| parameter.ty().is_pointer());
    for (pointer, _) in pointers.zip(arrays).filter(|(_, array)| array.gathered.is_some()) {
        let sums = sharing::atomic_sums(body).into_iter().filter(|sum| roots(sum.operand(0)) == [pointer]);
        sums.for_each(sharing::make_plain);
    }
}

/// A thread's own sums for a part of an array.
pub struct Gathered {
    real: Type,
    count: u64,
    own: Value,
    shared: Value,
}

/// Puts zeroed variables in place of the arguments that are such arrays, where they are small enough.
pub fn begin(builder: &Builder, arguments: &mut [Value], arrays: &[ArrayUse]) -> Vec<Gathered> {
    let module = builder.module;
    let gather = |(pointer, array): (&mut Value, &ArrayUse)| {
        let is_small =
            |(real, window): &(Real, Window)| window.first >= 0 && window.last < MOST_REALS * real.size() as i64;
        let (real, window) = array.gathered.zip(array.window).filter(is_small)?;
        let real = module.real(real);
        let count = (window.last as u64 + 1).div_ceil(module.size_of(real));
        let own = builder.slot(real.array(count));
        builder.clear(own, module.i64((count * module.size_of(real)) as i64));
        Some(Gathered { real, count, own, shared: std::mem::replace(pointer, own) })
    };
    arguments.iter_mut().filter(|argument| argument.ty().is_pointer()).zip(arrays).filter_map(gather).collect()
}

impl Gathered {
    /// A zero is not added, since it may stand for a gap between reals or for a place beyond the array.
    pub fn end(&self, builder: &Builder) {
        for index in (0..self.count as i64).map(|index| builder.module.i64(index)) {
            let sum = builder.load(self.real, builder.element(self.real, self.own, index));
            let [add, next] = [(); 2].map(|()| builder.block().function().add_block());
            builder.branch(builder.compare_reals(FloatTest::Equal as u32, sum, self.real.zero()), next, add);
            builder.move_to(add);
            builder.atomic_add(builder.element(self.real, self.shared, index), sum);
            builder.jump(next);
            builder.move_to(next);
        }
    }
}
