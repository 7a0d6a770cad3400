//! Runs work on several cores. Under `make -j` or cargo, each core beyond the first waits for a token of theirs.

use anyhow::{Context, Result};
use jobserver::{Acquired, Client};
use std::num::NonZero;
use std::sync::mpsc;
use std::{env, thread};

const COUNT_VARIABLE: &str = "ADCC_JOBS";

pub struct Workers {
    server: Client,
    most: usize,
}

enum Event {
    Token(Acquired),
    Finished(Result<()>),
}

impl Workers {
    /// Must run before any file is opened, since make names its pipe by number even where it has closed it.
    #[allow(unsafe_code)]
    pub fn from_environment() -> Result<Self> {
        let asked = env::var(COUNT_VARIABLE).ok().filter(|count| !count.is_empty()).map(|count| {
            count.parse::<NonZero<usize>>().with_context(|| format!("{COUNT_VARIABLE} is '{count}', not a count"))
        });
        let most = asked.transpose()?.or(thread::available_parallelism().ok()).map_or(1, NonZero::get);
        // SAFETY: nothing in this process owns those descriptors yet, and they are checked to be pipes.
        let inherited = unsafe { Client::from_env_ext(true) }.client;
        Ok(Self { server: inherited.or_else(|_| Client::new(most - 1))?, most })
    }

    /// Takes each task from the iterator on this thread, and starts it on another. After a failure it starts no more.
    pub fn run<Task: FnOnce() -> Result<()> + Send>(&self, tasks: impl Iterator<Item = Task>) -> Result<()> {
        let ((sender, events), mut tasks) = (mpsc::channel(), tasks.peekable());
        let granted = sender.clone();
        let requests =
            self.server.clone().into_helper_thread(move |token| _ = token.map(|it| granted.send(Event::Token(it))))?;
        (1..self.most).for_each(|_| requests.request_token());
        let (mut tokens, mut running, mut outcome) = (Vec::new(), 0, Ok(()));
        thread::scope(|scope| {
            loop {
                while let Some(task) = tasks.next_if(|_| running <= tokens.len() && outcome.is_ok()) {
                    let finished = sender.clone();
                    scope.spawn(move || finished.send(Event::Finished(task())));
                    running += 1;
                }
                if running == 0 {
                    break outcome;
                }
                tokens.truncate(running - 1);
                match events.recv()? {
                    Event::Token(token) => tokens.push(token),
                    Event::Finished(result) => (running, outcome) = (running - 1, outcome.and(result)),
                }
            }
        })
    }
}
