//! Checks the first and second derivatives of every scalar rule against differences, at the points of its entry.

use crate::case;
use adcc_pass::{SCALAR_RULES, ScalarRule};
use libtest_mimic::Trial;
use std::path::Path;

/// A type, the suffix of its functions, and the tolerance of its derivatives.
const PRECISIONS: [(&str, &str, &str); 3] =
    [("float", "f", "1e-4"), ("double", "", "1e-9"), ("long double", "l", "1e-9")];

/// Differences are always taken in `double`: of the function, then of its first derivative along a mixed direction.
const PRELUDE: &str = r#"// opt: -O0 -O2
#include "case.h"
#define DEFINE(f, value)                                                                  \
  static double f(const double *x) { return value; }                                      \
  static double f##_along(const double *x) {                                              \
    return __ad_forward(f, AD_WRT(x, ((const double[]){0.75, -0.5, 0.25})));              \
  }
#define RULE(f, value, in_double) \
  DEFINE(f, value) DEFINE(f##_double, in_double) REQUESTS(f) REQUESTS(f##_along)
#define AGAINST(f, reference, n, ...) {                                                   \
    double x[MAX_INPUTS] = {__VA_ARGS__}, want[3] = {0};                                  \
    for (int i = 0; i < n; i++) want[i] = slope(reference, x, n, i);                      \
    CHECK(f, n, AT(__VA_ARGS__), GRADIENT(want[0], want[1], want[2]), TOLERANCE(LIMIT));  \
  }
#define POINT(f, ...) AGAINST(f, f##_double, __VA_ARGS__) AGAINST(f##_along, f##_double_along, __VA_ARGS__)
"#;

fn expression(rule: &ScalarRule, real: &str, suffix: &str) -> String {
    let operand =
        |(index, &name)| if name == "n" { format!("lround(x[{index}])") } else { format!("({real})x[{index}]") };
    let operands: Vec<String> = rule.operands.iter().enumerate().map(operand).collect();
    match rule.name {
        "fneg" => format!("-{}", operands[0]),
        "fadd" => operands.join(" + "),
        "fsub" => operands.join(" - "),
        "fmul" => operands.join(" * "),
        "fdiv" => operands.join(" / "),
        "powi" => format!("__builtin_powi{suffix}({})", operands.join(", ")),
        name => format!("{name}{suffix}({})", operands.join(", ")),
    }
}

fn source(real: &str, suffix: &str, tolerance: &str) -> String {
    let (mut definitions, mut checks) = (String::new(), String::new());
    for rule in SCALAR_RULES.iter().filter(|rule| !rule.points.is_empty()) {
        let (value, in_double) = (expression(rule, real, suffix), expression(rule, "double", ""));
        definitions += &format!("RULE(of_{}, {value}, {in_double})\n", rule.name);
        for point in rule.points {
            let coordinates: Vec<String> = point.iter().map(f64::to_string).collect();
            checks += &format!("  POINT(of_{}, {}, {})\n", rule.name, point.len(), coordinates.join(", "));
        }
    }
    format!("{PRELUDE}#define LIMIT {tolerance}\n{definitions}int main(void) {{\n{checks}  return failures != 0;\n}}\n")
}

pub fn trials() -> Vec<Trial> {
    let of_precision = |(real, suffix, tolerance): (&str, &str, &str)| {
        let name = real.replace(' ', "_");
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("scalar_rules_{name}.c"));
        std::fs::write(&path, source(real, suffix, tolerance)).expect("the target folder can be written");
        case::trials(&format!("scalar-rules/{name}"), &path)
    };
    PRECISIONS.into_iter().flat_map(of_precision).collect()
}
