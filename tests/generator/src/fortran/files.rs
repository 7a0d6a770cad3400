//! Puts Fortran programs into whole files: the oracle, and the case for adfc.

use crate::program::{Program, Solved};
use crate::text::{self, Reader};
use crate::units;

const SHARED: &str = include_str!("../../support/fortran/shared.f90");
/// Stands before a procedure that is outside the program's module.
pub const EXTERNAL: &str = "! External.\n";

fn nesting(line: &str) -> (bool, bool) {
    let word = line.split([' ', '(']).next().unwrap_or_default();
    let is_middle = ["else", "elsewhere", "case", "contains"].contains(&word);
    let is_opening = ["module", "recursive", "subroutine", "function", "do", "select", "block", "associate"]
        .contains(&word)
        || line.ends_with(" then")
        || (word == "where" && !line.contains(" = "));
    (is_middle || word == "end", is_middle || is_opening)
}

/// Shrinking leaves declarations behind.
fn without_unused_variables(procedure: &str) -> String {
    let words = |text| str::split(text, |letter: char| !letter.is_alphanumeric() && letter != '_');
    let is_needed = |line| {
        let declared = str::split_once(line, ":: ").and_then(|(_, names)| words(names).next());
        declared.is_none_or(|name| words(procedure).filter(|&word| word == name).count() > 1)
    };
    procedure.split_inclusive('\n').filter(|line| is_needed(line)).collect()
}

/// The program's procedures, and the subroutine that runs it with the variables of the module `harness`.
fn source(program: &Program, reader: Reader, statements: &str) -> String {
    let functions = text::spelt_for(reader, &program.functions);
    let procedures = functions.split(text::BETWEEN_FUNCTIONS).map(without_unused_variables);
    let (outside, inside): (Vec<_>, Vec<_>) = procedures.partition(|procedure| procedure.starts_with(EXTERNAL));
    let (name, outside, inside) = (&program.name, outside.concat(), inside.concat());
    let module = format!("module {name}_model\nuse shared\nimplicit none\ncontains\n{inside}end module\n");
    let request = format!("subroutine {name}_request()\nuse harness\nuse {name}_model\n{statements}end subroutine\n");
    format!("\n{}", text::render(&[module, outside, request].concat(), nesting))
}

fn main_program<'a>(programs: impl Iterator<Item = &'a Program>, statements: &str) -> String {
    let requests: String = programs.map(|program| format!("  external :: {}_request\n", program.name)).collect();
    format!("\nprogram main\n  use harness\n{requests}{statements}end program\n")
}

pub fn oracle(programs: &[Program]) -> String {
    let mut file = SHARED.replace("use ad", "use duals") + include_str!("../../support/fortran/oracle.f90");
    let mut trials = String::new();
    for program @ Program { name, .. } in programs {
        let is_argument = |word: &&str| !["ad_wrt", "ds", "dy"].contains(word) && !word.starts_with("shadow");
        let arguments: Vec<_> = program.request.split(", ").filter(is_argument).collect();
        file += &source(program, Reader::Oracle, &format!("call {name}({})\n", arguments.join(", ")));
        trials.extend(program.trials.iter().map(|trial| format!("call observe('{name}', {name}_request, {trial})\n")));
    }
    (file + &main_program(programs.iter(), &trials))
        .replace("real(8)", "type(dual)")
        .replace(&format!("! {}", units::ENTER), "call enter_units()")
        .replace(&format!("! {}", units::LEAVE), "call leave_units()")
}

pub fn case(programs: &[Solved], flags: &str) -> String {
    let mut file = format!("! opt: \"{flags}\"\n{SHARED}{}", include_str!("../../support/fortran/subject.f90"));
    for (program @ Program { name, request, .. }, _) in programs {
        let [reverse, forward] = ["reverse", "forward"].map(|mode| format!("call ad_{mode}({name}, {request})\n"));
        file += &source(program, Reader::Subject, &format!("if (is_reverse) then\n{reverse}else\n{forward}end if\n"));
    }
    let trials: String = programs.iter().map(|(_, lines)| lines.as_str()).collect();
    file + &main_program(programs.iter().map(|(program, _)| *program), &(trials + "  if (failures > 0) error stop 1\n"))
}
