//! Puts C programs into whole files: the oracle, and the case for adcc.

use crate::program::{Program, Solved};
use crate::text::{self, Reader};
use crate::units;

const SHARED: &str = include_str!("../../support/c/shared.h");

fn nesting(line: &str) -> (bool, bool) {
    (line.starts_with('}'), line.ends_with('{'))
}

fn source(program: &Program, reader: Reader) -> String {
    let functions = text::spelt_for(reader, &program.functions);
    let callees_first: Vec<_> = functions.rsplit(text::BETWEEN_FUNCTIONS).collect();
    format!("\n{}{}", text::render(&callees_first.join("\n"), nesting), program.request)
}

pub fn oracle(programs: &[Program]) -> String {
    let mut file = ["#include \"dual.hpp\"\n", SHARED, include_str!("../../support/c/oracle.hpp")].concat();
    file.extend(programs.iter().map(|program| source(program, Reader::Oracle)));
    file += "int main() {\nallocate_workspace();\n";
    for Program { name, trials, .. } in programs {
        file.extend(trials.iter().map(|trial| format!("TRIAL({name}, {trial})\n")));
    }
    file.replace(&format!("// {}", units::ENTER), "enter_units();")
        .replace(&format!("// {}", units::LEAVE), "leave_units();")
        + "}\n"
}

pub fn case(programs: &[Solved], flags: &str) -> String {
    let mut file = format!("// opt: \"{flags}\"\n");
    file += include_str!("../../support/c/subject_types.h");
    file += include_str!("../../support/c/subject_class.hpp");
    file.extend([SHARED, include_str!("../../support/c/subject.h")]);
    file.extend(programs.iter().map(|(program, _)| source(program, Reader::Subject)));
    // Optimising its hundreds of calls would take a tenth of the time.
    file += "\n__attribute__((optnone)) int main(int argc, char **argv) {\n  allocate_workspace();\n";
    for (Program { name, .. }, lines) in programs {
        file += &format!("  if (argc == 1 || !strcmp(argv[1], \"{name}\")) {{\n{lines}  }}\n");
    }
    file + "  return failures != 0;\n}\n"
}
