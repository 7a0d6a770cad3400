//! Lowers a derivative block to a request.
//!
//! Each variable in a list has a *companion*: a marked argument of the same shape, whose shadow takes the seeds or
//! holds the results. A companion of an entry value is -0, and is added to its variable as the block begins, which
//! changes no value. A companion of an exit value is assigned as the block ends. So a list speaks of storage, under
//! whatever name the statements reach it.

use super::Result;
use super::declarations::Class;
use super::lists::{Step, Variable};
use super::output::Writer;
use super::scopes::{Program, SymbolId};
use super::statement::{Kind, Mode, Statement};
use super::text;
use super::units::{Form, UnitId};

const SEEDS: usize = 0;
const RESULTS: usize = 1;

struct Companion {
    of: SymbolId,
    list: usize,
    /// Follows the letter in its names: `v$` for itself, `d$` for its shadow, `n$` for its size, `x$` for its variable.
    tag: String,
    ty: String,
    rank: usize,
    /// The array's declaration does not give its size, so the companion ends at the last element that the list names.
    is_open_ended: bool,
    may_be_aliased: bool,
}

pub struct Block<'a> {
    pub id: UnitId,
    mode: Mode,
    statements: [&'a Statement; 2],
    steps: [Vec<Step>; 2],
    companions: Vec<Companion>,
}

fn real_variable(program: &Program, block: UnitId, variable: &Variable, statement: &Statement) -> Result<SymbolId> {
    let name = &variable.name;
    let is_real = |id: &SymbolId| {
        let ty = program.type_of(id);
        (ty.starts_with("real") || ty == "doubleprecision")
            && matches!(program.symbol(id).class, Class::Variable | Class::Result)
    };
    let Some(id) = program.find(block, name).filter(is_real) else {
        return statement.position.error(format!("{name} is not a REAL or DOUBLE PRECISION variable"));
    };
    match program.symbol(&id).bounds.len() {
        rank if rank == variable.subscripts.len() => Ok(id),
        rank => {
            statement.position.error(format!("{name} needs {rank} subscripts here; an implied DO names a whole array"))
        }
    }
}

impl<'a> Block<'a> {
    pub fn new(program: &'a Program, id: UnitId) -> Result<Block<'a>> {
        let Form::Block { mode, open, close } = &program.units[id].form else { unreachable!("a block") };
        let mut block =
            Block { id, mode: *mode, statements: [open, close], steps: program.steps(id)?, companions: Vec::new() };
        for (list, statement) in block.statements.into_iter().enumerate() {
            for step in &block.steps[list] {
                if let Step::Result(_, target) = step {
                    real_variable(program, id, target, statement)?;
                }
                let Some(variable) = step.variable() else { continue };
                let of = real_variable(program, id, variable, statement)?;
                let symbol = program.symbol(&of);
                if block.companion(list, variable).is_none() {
                    block.companions.push(Companion {
                        list,
                        tag: format!("{id}${}", block.companions.len()),
                        ty: program.type_of(&of),
                        rank: symbol.bounds.len(),
                        is_open_ended: symbol.is_dummy
                            && symbol.bounds.last().is_some_and(|(_, upper)| upper == "*" || upper == "1"),
                        may_be_aliased: symbol.is_dummy || symbol.is_equivalenced,
                        of,
                    });
                }
            }
        }
        block.check_open_ends(program).map(|()| block)
    }

    fn companion(&self, list: usize, variable: &Variable) -> Option<&Companion> {
        self.companions.iter().find(|companion| companion.list == list && companion.of.1 == variable.name)
    }

    /// The extent of an open-ended companion is worked out on entry, from values that must be known by then.
    fn check_open_ends(&self, program: &Program) -> Result<()> {
        let Some(open) = self.companions.iter().find(|it| it.list == RESULTS && it.is_open_ended) else {
            return Ok(());
        };
        let inner = (0..program.units.len()).filter(|&unit| program.hosts(unit).any(|host| host == self.id));
        let assigned = inner.flat_map(|unit| program.units[unit].statements()).filter_map(|statement| {
            let target =
                text::sides(&statement.text).filter(|_| !matches!(statement.kind, Kind::IfThen | Kind::Else))?.0;
            text::mentions(target.rsplit_once(')').filter(|_| target.starts_with("if")).map_or(target, |it| it.1))
                .first()
                .copied()
        });
        let counters = self.counters(RESULTS);
        let needed = self.extent_texts(open).join(",");
        let is_needed =
            |name: &str| !counters.contains(&name) && text::mentions(&needed).iter().any(|it| it.name == name);
        match assigned.map(|mention| mention.name).find(|name| is_needed(name)) {
            Some(name) => self.statements[RESULTS].position.error(self.open_end_message(open, name)),
            None => Ok(()),
        }
    }

    fn open_end_message(&self, open: &Companion, cause: &str) -> String {
        format!("the block changes {cause}, so the size of {} must be declared for these results", open.of.1)
    }

    fn counters(&self, list: usize) -> Vec<&str> {
        let controls =
            self.steps[list].iter().filter_map(|step| if let Step::Loop(it) = step { Some(it) } else { None });
        controls.filter_map(|control| Some(text::name(control)?.0)).collect()
    }

    /// The statements that find the last subscript which the list gives an array.
    fn extent_texts(&self, companion: &Companion) -> Vec<String> {
        let text = |step: &Step| match (step, step.variable().filter(|it| it.name == companion.of.1)) {
            (Step::Loop(control), _) => Some(format!("do {control}")),
            (Step::EndLoop, _) => Some("enddo".to_owned()),
            (_, variable) => Some(format!("n${0}=max(n${0},int({1}))", companion.tag, variable?.subscripts.last()?)),
        };
        self.steps[companion.list].iter().filter_map(text).collect()
    }

    fn is_of_entry_value(&self, companion: &Companion) -> bool {
        (companion.list == SEEDS) == (self.mode == Mode::Forward)
    }

    fn arrays(&self) -> impl Iterator<Item = &Companion> {
        self.companions.iter().filter(|companion| companion.rank > 0)
    }

    /// The other seeded variables that may have storage in common with this one.
    fn aliases(&self, seeded: &Companion) -> impl Iterator<Item = &Companion> {
        let may_overlap =
            |other: &&Companion| other.tag != seeded.tag && (other.may_be_aliased || seeded.may_be_aliased);
        self.companions.iter().filter(|other| other.list == SEEDS && seeded.list == SEEDS).filter(may_overlap)
    }

    pub fn has_aliases(&self) -> bool {
        self.arrays().any(|array| self.aliases(array).next().is_some())
    }

    pub fn dummies(&self) -> Vec<String> {
        let flat = self.arrays().flat_map(|Companion { tag, .. }| [format!("n${tag}"), format!("x${tag}")]);
        self.companions.iter().map(|companion| format!("v${}", companion.tag)).chain(flat).collect()
    }

    pub fn declare_inside(&self, out: &mut Writer) {
        for Companion { tag, ty, rank, .. } in &self.companions {
            out.line(if *rank == 0 { format!("{ty} v${tag}") } else { format!("{ty} v${tag}(*),x${tag}(*)") });
        }
        self.arrays().for_each(|Companion { tag, .. }| out.line(format!("integer n${tag},i${tag}")));
    }

    fn connect(&self, out: &mut Writer, on_entry: bool) {
        for companion in self.companions.iter().filter(|companion| self.is_of_entry_value(companion) == on_entry) {
            let (tag, is_array) = (&companion.tag, companion.rank > 0);
            let (variable, own) = match is_array {
                true => (format!("x${tag}(i${tag})"), format!("v${tag}(i${tag})")),
                false => (out.respell(&companion.of.1), format!("v${tag}")),
            };
            is_array.then(|| out.line(format!("do i${tag}=1,n${tag}")));
            out.line(if on_entry { format!("{variable}={variable}+{own}") } else { format!("{own}={variable}") });
            is_array.then(|| out.line("enddo"));
        }
    }

    pub fn enter(&self, out: &mut Writer) {
        out.position = self.statements[SEEDS].position.clone();
        self.connect(out, true);
    }

    pub fn leave(&self, out: &mut Writer) {
        out.position = self.statements[RESULTS].position.clone();
        out.labelled(self.statements[RESULTS].label, "continue");
        self.connect(out, false);
    }

    /// In a BLOCK construct, where a SAVE of the host's cannot make activations share them.
    fn declare_companions(&self, out: &mut Writer) {
        out.line("block");
        out.line(format!("external {}", out.program.external_name(self.id)));
        for companion @ Companion { tag, ty, rank, .. } in &self.companions {
            let deferred = if *rank == 0 {
                String::new()
            } else {
                format!(",allocatable,dimension({})", vec![":"; *rank].join(","))
            };
            out.line(format!("{ty}{deferred}::v${tag},d${tag}"));
            if companion.is_open_ended {
                let counters: std::collections::BTreeSet<&str> = self.counters(companion.list).into_iter().collect();
                out.line(format!(
                    "integer n${tag}{}",
                    counters.iter().map(|name| format!(",{name}${tag}")).collect::<String>()
                ));
            }
        }
    }

    fn allocate(&self, out: &mut Writer, companion: &Companion) {
        let (Companion { tag, rank, .. }, name) = (companion, out.respell(&companion.of.1));
        if companion.is_open_ended {
            out.line(format!("n${tag}=lbound({name},{rank})-1"));
            // Counters of its own leave the user's as they are.
            let counters = self.counters(companion.list);
            let own = |it: text::Mention| {
                if counters.contains(&it.name) { format!("{}${tag}", it.name) } else { it.name.to_owned() }
            };
            self.extent_texts(companion).iter().for_each(|it| out.line(out.respell(&text::rename(it, own))));
        }
        let upper =
            |k| if companion.is_open_ended && k == *rank { format!("n${tag}") } else { format!("ubound({name},{k})") };
        let bounds = (1..=*rank).map(|k| format!("lbound({name},{k}):{}", upper(k))).collect::<Vec<_>>().join(",");
        out.line(format!("allocate(v${tag}({bounds}),d${tag}({bounds}))"));
    }

    fn seed(&self, out: &mut Writer, companion: &Companion, variable: &Variable, value: &str) {
        out.line(out.respell(&format!("{}={value}", variable.element_of(&format!("d${}", companion.tag)))));
        // The last seed of a piece of storage counts, whichever name it is given under.
        for Companion { of, tag, rank, .. } in self.aliases(companion) {
            let distance = out.respell(&format!("loc({})-loc({})", variable.text(), of.1));
            out.line(match rank {
                0 => format!("if({distance}==0)d${tag}=0"),
                _ => format!("call unseed${tag}(d${tag},size(d${tag}),{distance})"),
            });
        }
    }

    pub fn define_helpers(&self, out: &mut Writer) {
        for Companion { tag, ty, .. } in self.arrays().filter(|array| self.aliases(array).next().is_some()) {
            out.line(format!("subroutine unseed${tag}(d$,n$,at$)"));
            [&format!("{ty} d$(0:*)"), "integer n$", "integer(8) at$"].into_iter().for_each(|it| out.line(it));
            out.line("if(at$>=0.and.at$/(storage_size(d$)/8)<n$)d$(at$/(storage_size(d$)/8))=0");
            out.line("end subroutine");
        }
    }

    fn take_result(&self, out: &mut Writer, companion: &Companion, variable: &Variable, target: &Variable) {
        if let Some(last) = variable.subscripts.last().filter(|_| companion.is_open_ended) {
            let message = format!("{}: error: {}", out.position, self.open_end_message(companion, "a subscript"));
            let message = text::encode_constant(format!("'{}'", message.replace('\'', "''")).as_bytes());
            out.line(out.respell(&format!("if({last}>n${})then", companion.tag)));
            [&format!("write(0,{}){message}", text::encode_constant(b"'(A)'")), "stop 1", "endif"]
                .into_iter()
                .for_each(|it| out.line(it));
        }
        out.line(out.respell(&format!("{}={}", target.text(), variable.element_of(&format!("d${}", companion.tag)))));
    }

    fn run_list(&self, out: &mut Writer, list: usize) {
        out.position = self.statements[list].position.clone();
        for step in &self.steps[list] {
            match (step, step.variable().and_then(|variable| self.companion(list, variable))) {
                (Step::Seed(variable, value), Some(companion)) => self.seed(out, companion, variable, value),
                (Step::Result(variable, target), Some(companion)) => self.take_result(out, companion, variable, target),
                (Step::Loop(control), _) => out.line(out.respell(&format!("do {control}"))),
                _ => out.line("enddo"),
            }
        }
    }

    /// What stands in the host in place of the block.
    pub fn request(&self, out: &mut Writer) {
        out.position = self.statements[SEEDS].position.clone();
        out.labelled(self.statements[SEEDS].label, "continue");
        self.declare_companions(out);
        self.arrays().for_each(|array| self.allocate(out, array));
        for Companion { tag, .. } in &self.companions {
            out.line(format!("v${tag}=-0.0"));
            out.line(format!("d${tag}=0"));
        }
        self.run_list(out, SEEDS);

        let mut arguments = vec![out.program.external_name(self.id)];
        for letter in ["d", "v"] {
            arguments.extend(self.companions.iter().map(|companion| format!("{letter}${}", companion.tag)));
        }
        arguments.extend(self.arrays().flat_map(|array| [format!("size(v${})", array.tag), out.respell(&array.of.1)]));
        arguments.extend(out.shared_arguments(self.id));
        let kind = if self.mode == Mode::Forward { "tangents" } else { "cotangents" };
        out.line(format!("call adcc_ad_{kind}_{}_{}({})", self.companions.len(), self.id, arguments.join(",")));

        self.run_list(out, RESULTS);
        self.arrays().for_each(|Companion { tag, .. }| out.line(format!("deallocate(v${tag},d${tag})")));
        out.line("end block");
        out.labelled(self.statements[RESULTS].label, "continue");
    }
}
