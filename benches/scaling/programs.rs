//! Programs that can be written at any size. Each defines `double f(const double *x)`, over 16 inputs.

use std::fmt::Write;

/// The files of a program. The first holds `f`.
pub type Sources = Vec<String>;

const SCALARS: usize = 8;

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).fold(String::new(), |mut text, k| {
        _ = writeln!(text, "{}", line(k));
        text
    })
}

/// One of a few expressions of `a` and `b`, with a constant of its own so that no two are merged.
fn term(k: usize, a: &str, b: &str) -> String {
    let constant = 1.0 + k as f64 / 65536.0;
    match k % 4 {
        0 => format!("{constant:?} * {a} * {b}"),
        1 => format!("sin({constant:?} * {a}) * {b}"),
        2 => format!("{a} / ({constant:?} + {b} * {b})"),
        _ => format!("({a} - {constant:?}) * {b}"),
    }
}

fn input(k: usize) -> String {
    format!("x[{}]", k % 16)
}

pub fn statements(count: usize) -> Sources {
    let scalar = |k: usize| format!("s{}", k % SCALARS);
    let declarations = lines(SCALARS, |k| format!("double {} = {};", scalar(k), input(k)));
    let body = lines(count, |k| format!("{} += {};", scalar(k), term(k, &scalar(k + 3), &input(k))));
    let sum = Vec::from_iter((0..SCALARS).map(scalar)).join(" + ");
    vec![format!("double f(const double *x) {{\n{declarations}{body}return {sum};\n}}\n")]
}

pub fn expression(terms: usize) -> Sources {
    let sum = lines(terms, |k| format!("+ {}", term(k, &input(k), &input(k / 16))));
    vec![format!("double f(const double *x) {{\nreturn 0\n{sum};\n}}\n")]
}

pub fn branches(count: usize) -> Sources {
    let branch = |k: usize| {
        format!(
            "if ({} < {}) a += {};\nb = sin(b - a * {});",
            input(k),
            k % 4,
            term(k, "b", &input(k + 5)),
            input(k / 3)
        )
    };
    vec![format!("double f(const double *x) {{\ndouble a = 0.5, b = 1;\n{}return a * b;\n}}\n", lines(count, branch))]
}

/// A C library in the usual style, with ten lines a class: a table of methods that take `void *`, objects from pools,
/// and structs that point into each other.
pub fn classes(count: usize) -> Sources {
    const CLASSES_A_FILE: usize = 50;
    const HEADER: &str = "void *calloc(unsigned long, unsigned long);
typedef void *method(void *, void *);
extern method *methods[];
extern volatile int chosen;
typedef struct { double box[4]; void *owner, *peer; } part;
";
    let layout = |k: usize| {
        let reals = k % 32 + 1;
        format!(
            "typedef struct s{k} {{ double v[{reals}], *best; struct s{k} *next, *spare; void *user; part a, b; }} s{k};"
        )
    };
    let class = |k: usize| {
        let (layout, last, product) = (layout(k), k % 32, term(k, "s->v[0]", "o->v[0]"));
        format!(
            "{layout}
void *m{k}(void *self, void *other) {{
s{k} *s = self, *o = other, *pool = s->spare ? 0 : calloc(32, sizeof *pool);
for (int i = 0; pool && i < 32; i++) pool[i].next = s->spare, s->spare = pool + i;
s{k} *t = s->spare;
s->spare = t->next, t->v[{last}] = {product}, t->best = &t->v[{last}], t->user = o;
t->a = o->b, o->a = s->b, t->a.owner = s, t->a.peer = &o->b, t->b.peer = &o->a.owner;
if (o->next) *t = *o->next;
if (s->user) s->user = methods[chosen](s->user, &t->b);
return chosen ? t->a.peer : t; }}"
        )
    };
    let names = Vec::from_iter((0..count).map(|k| format!("m{k}"))).join(", ");
    let root = format!(
        "{HEADER}{}\nmethod {names}, *methods[] = {{{names}}};\nvolatile int chosen;
double f(const double *x) {{ s0 a = {{{{x[0]}}}}, b = {{{{x[1]}}}}; return ((s0 *)methods[chosen](&a, &b))->v[0]; }}\n",
        layout(0)
    );
    let file = |first: usize| HEADER.to_owned() + &lines(CLASSES_A_FILE.min(count - first), |k| class(first + k));
    [root].into_iter().chain((0..count).step_by(CLASSES_A_FILE).map(file)).collect()
}

/// Function `k` of a binary tree of `count`.
fn tree_node(k: usize, count: usize) -> String {
    let children = [2 * k + 1, 2 * k + 2].into_iter().filter(|&child| child < count);
    let declarations: String =
        children.clone().map(|child| format!("double g{child}(const double *, double);\n")).collect();
    let calls: String = children.map(|child| format!("s = s * g{child}(x, s);\n")).collect();
    format!(
        "{declarations}double g{k}(const double *x, double s) {{\ns = {};\n{calls}return s;\n}}\n",
        term(k, "s", &input(k))
    )
}

const TREE_ROOT: &str = "double g0(const double *, double);\ndouble f(const double *x) { return g0(x, x[0]); }\n";

pub fn call_graph(functions: usize) -> Sources {
    vec![TREE_ROOT.to_owned() + &lines(functions, |k| tree_node(k, functions))]
}

pub fn objects(count: usize) -> Sources {
    [TREE_ROOT.to_owned()].into_iter().chain((0..count).map(|k| tree_node(k, count))).collect()
}

pub fn nested_loops(depth: usize) -> Sources {
    let open = |k| format!("for (int i{k} = 0; i{k} < trips; i{k}++) {{\ns += {};", term(k, "s", &format!("x[i{k}]")));
    let (opens, closes) = (lines(depth, open), "}".repeat(depth));
    vec![format!("int trips = 1;\ndouble f(const double *x) {{\ndouble s = x[0];\n{opens}{closes}\nreturn s;\n}}\n")]
}
