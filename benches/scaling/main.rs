//! How the cost of compiling a request for both modes grows with the program. `docs/compile-time.md` has the method.

mod programs;

use criterion::{BenchmarkId, Criterion, SamplingMode};
use programs::Sources;
use std::process::Command;
use std::time::Duration;
use tempfile::TempDir;
use wait4::Wait4;

const ADCC: &str = "adcc";
const CLANG: &str = "clang-22";
const PRELUDE: &str = "double sin(double);\n";
const MAIN: &str = "#ifdef __ADCC__
#include <ad.h>
double forward(const double *x, double *dx) { return __ad_forward(f, AD_WRT(x, dx)); }
double reverse(const double *x, double *dx) { return __ad_reverse(f, AD_WRT(x, dx)); }
#endif
int main(void) { return 0; }
";

struct Shape {
    name: &'static str,
    size: usize,
    write: fn(usize) -> Sources,
}

const SHAPES: [Shape; 7] = [
    Shape { name: "statements", size: 1000, write: programs::statements },
    Shape { name: "terms", size: 1000, write: programs::expression },
    Shape { name: "branches", size: 300, write: programs::branches },
    Shape { name: "classes", size: 100, write: programs::classes },
    Shape { name: "functions", size: 1000, write: programs::call_graph },
    Shape { name: "nested loops", size: 5, write: programs::nested_loops },
    Shape { name: "objects", size: 100, write: programs::objects },
];

#[derive(Clone, Copy)]
struct Cost {
    time: Duration,
    megabytes: f64,
}

/// Builds the program from its sources, and links it.
fn build(compiler: &str, sources: &Sources) -> Cost {
    let folder = TempDir::new().expect("a scratch folder can be made");
    let mut command = Command::new(compiler);
    for (index, source) in sources.iter().enumerate() {
        let (name, ending) = (format!("{index}.c"), if index == 0 { MAIN } else { "" });
        std::fs::write(folder.path().join(&name), [PRELUDE, source, ending].concat()).expect("the folder is ours");
        command.arg(name);
    }
    command.args(["-O2", "-lm"]).env("ADCC_CACHE_SIZE", "0");
    let done = command.current_dir(&folder).spawn().and_then(|mut child| child.wait4());
    let done = done.unwrap_or_else(|error| panic!("cannot run {compiler}: {error}"));
    assert!(done.status.success(), "{compiler} failed");
    Cost { time: done.rusage.utime + done.rusage.stime, megabytes: done.rusage.maxrss as f64 / 1e6 }
}

/// The cheapest build, unless Criterion's filter left this one out.
fn measure(criterion: &mut Criterion, shape: &Shape, compiler: &str, size: usize) -> Option<Cost> {
    let (sources, mut costs) = ((shape.write)(size), Vec::new());
    let mut group = criterion.benchmark_group(shape.name);
    let id = BenchmarkId::new(if compiler == ADCC { "adcc" } else { "clang" }, size);
    group.sampling_mode(SamplingMode::Flat).bench_function(id, |bencher| {
        bencher.iter_custom(|count| {
            let start = costs.len();
            costs.extend((0..count).map(|_| build(compiler, &sources)));
            costs[start..].iter().map(|cost| cost.time).sum()
        })
    });
    costs.into_iter().min_by_key(|cost| cost.time)
}

fn row(criterion: &mut Criterion, shape: &Shape) -> Option<String> {
    let builds = [(ADCC, 1), (ADCC, 10), (CLANG, 1), (CLANG, 10)];
    let [small, large, plain_small, plain_large] =
        builds.map(|(compiler, factor)| measure(criterion, shape, compiler, factor * shape.size));
    let (small, large, plain_small, plain_large) = (small?, large?, plain_small?, plain_large?);
    let [a, b, c, d] = [small, large, plain_small, plain_large].map(|cost| cost.time.as_secs_f64());
    let (name, size, memory) = (shape.name, shape.size, large.megabytes / small.megabytes);
    Some(format!(
        "| {size} {name} | {a:.2} | {b:.2} | {:.1} | {memory:.1} | {:.1} | {:.1} | {:.1} |",
        b / a,
        d / c,
        a / c,
        b / d
    ))
}

fn main() {
    let mut criterion =
        Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(1)).configure_from_args();
    let rows = Vec::from_iter(SHAPES.iter().filter_map(|shape| row(&mut criterion, shape)));
    println!("| n | Seconds at n | At 10n | Growth | Of memory | Of clang's time | adcc / clang at n | At 10n |");
    rows.iter().for_each(|row| println!("{row}"));
}
