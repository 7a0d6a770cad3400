//! Turns a module into objects: in parts, on several cores, and from the cache wherever that has them.
//!
//! A part is found under a hash of its bitcode and of the command that compiles it. A whole job is found under a hash
//! of all that the engine would be given, and its entry lists its parts. So neither can be out of date.

pub mod parts;
mod progress;
mod workers;

use adcc::cache::compiled::{Cache, Key};
use adcc::process::InheritedFile;
use adcc::toolchain::{self, Language};
use anyhow::{Context, Result, ensure};
use parts::Part;
pub use progress::Progress;
use std::collections::BTreeMap;
use std::hash::Hash;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;
use std::time::Instant;
use workers::Workers;

/// Each operation says for itself whether it may be fused, and -Ofast must not overrule other files.
const FLAGS: &str = "-ffp-contract=on -fPIC -fno-crash-diagnostics -w -Qunused-arguments -c -x ir - -o -";
const COSTLIEST_SHOWN: usize = 10;

pub struct Backend {
    cache: Cache,
    workers: Workers,
    began: Instant,
    /// clang, and what tells it and adcc from other builds of them.
    tools: std::cell::OnceCell<(PathBuf, Key)>,
}

#[derive(Default)]
pub struct Compiled {
    pub objects: Vec<Vec<u8>>,
    keys: Vec<Key>,
    /// How many of the objects the cache did not have.
    pub fresh: usize,
    /// The seconds that clang took, by the symbol of the source function.
    seconds: BTreeMap<String, f64>,
}

impl Compiled {
    pub fn cost(&self, engine_seconds: f64) -> Vec<String> {
        let mut costs = Vec::from_iter(&self.seconds);
        costs.sort_by(|one, other| other.1.total_cmp(one.1));
        let total = costs.iter().fold(0.0, |sum, cost| sum + cost.1);
        let summary = format!(
            "differentiating took {engine_seconds:.1} s, and compiling {total:.1} s; {} of {} parts came from the cache",
            self.objects.len() - self.fresh,
            self.objects.len()
        );
        let line = |(symbol, seconds): (&String, _)| format!("{seconds:.2} s for `{}`", adcc_pass::source_name(symbol));
        let lines = costs.into_iter().filter(|(symbol, _)| !symbol.is_empty()).take(COSTLIEST_SHOWN).map(line);
        [summary].into_iter().chain(lines).map(|line| format!("adcc: remark: {line}")).collect()
    }
}

fn find_tools() -> Result<(PathBuf, Key)> {
    let clang = toolchain::find_compiler(Language::C)?;
    let (file, engine) = (clang.metadata()?, std::fs::read(toolchain::this_command()?)?);
    Ok((clang, Key::of(&(engine, file.len(), file.modified()?, std::env::var_os("CCC_OVERRIDE_OPTIONS")))))
}

fn run_clang(mut clang: Command, bitcode: &[u8]) -> Result<Vec<u8>> {
    let done =
        clang.stdin(InheritedFile::holding("derivatives.bc", bitcode)?.0).output().context("cannot run clang")?;
    let complaint = String::from_utf8_lossy(&done.stderr);
    ensure!(done.status.success(), "clang could not compile the derivatives ({})\n{complaint}", done.status);
    Ok(done.stdout)
}

impl Backend {
    pub fn from_environment() -> Result<Self> {
        let (workers, cache) = (Workers::from_environment()?, Cache::from_environment()?);
        Ok(Self { cache, workers, began: Instant::now(), tools: Default::default() })
    }

    pub fn progress(&self, activity: String) -> Progress {
        Progress::start(self.began, activity)
    }

    fn tools(&self) -> Result<&(PathBuf, Key)> {
        match self.tools.get() {
            Some(tools) => Ok(tools),
            None => find_tools().map(|tools| self.tools.get_or_init(|| tools)),
        }
    }

    /// The key of something that these tools make from these ingredients.
    pub fn key(&self, ingredients: &impl Hash) -> Result<Key> {
        Ok(Key::of(&(self.tools()?.1, ingredients)))
    }

    /// The objects and the report of a job that was remembered.
    pub fn recall(&self, job: Key) -> Option<(Compiled, Vec<String>)> {
        let entry = String::from_utf8(self.cache.get(job)?).ok()?;
        let mut lines = entry.lines();
        let keys = lines.next()?.split(' ').map(|key| key.parse().ok().map(Key)).collect::<Option<Vec<_>>>()?;
        let objects = keys.iter().map(|&key| self.cache.get(key)).collect::<Option<_>>()?;
        Some((Compiled { objects, keys, ..Compiled::default() }, lines.map(str::to_owned).collect()))
    }

    pub fn remember(&self, job: Key, compiled: &Compiled, report: &[String]) {
        let keys = Vec::from_iter(compiled.keys.iter().map(|key| key.0.to_string())).join(" ");
        self.cache.put(job, [&[keys], report].concat().join("\n").as_bytes());
        self.cache.trim();
    }

    pub fn compile(&self, parts: impl ExactSizeIterator<Item = Part>, flags: &[String]) -> Result<Compiled> {
        let (count, (clang, tools)) = (parts.len(), self.tools()?);
        let progress = self.progress("compiling derivatives".to_owned());
        let compiled = Mutex::new(Compiled { objects: vec![Vec::new(); count], ..Compiled::default() });
        let (cache, shared) = (&self.cache, || compiled.lock().expect("no worker panics"));
        let task = |(index, part): (usize, Part)| {
            progress.show(format!("compiling derivatives, part {} of {count}", index + 1));
            let key = Key::of(&(tools, flags, &part.bitcode));
            shared().keys.push(key);
            if let Some(object) = cache.get(key) {
                shared().objects[index] = object;
                return None;
            }
            let mut command = Command::new(clang);
            command.args(flags).args(FLAGS.split(' '));
            Some(move || {
                let (start, object) = (Instant::now(), run_clang(command, &part.bitcode)?);
                let size = part.functions.iter().map(|function| function.1).sum::<usize>();
                let seconds_each = start.elapsed().as_secs_f64() / size.max(1) as f64;
                cache.put(key, &object);
                let mut compiled = shared();
                (compiled.objects[index], compiled.fresh) = (object, compiled.fresh + 1);
                for (symbol, size) in part.functions {
                    *compiled.seconds.entry(symbol).or_default() += seconds_each * size as f64;
                }
                Ok(())
            })
        };
        self.workers.run(parts.enumerate().filter_map(task))?;
        Ok(compiled.into_inner()?)
    }
}
