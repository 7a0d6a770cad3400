//! Shows on a terminal what a long link is doing, in one line that is gone afterwards.

use std::io::{IsTerminal, stderr};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

const SILENT_FOR: Duration = Duration::from_secs(2);
const REDRAWN_EVERY: Duration = Duration::from_millis(250);
const CLEAR_LINE: &str = "\r\x1b[K";

/// Must be dropped before anything else is printed.
pub struct Progress(Option<(Sender<String>, JoinHandle<()>)>);

impl Progress {
    /// `since` is when the link began.
    pub fn start(since: Instant, mut activity: String) -> Self {
        let (sender, activities) = mpsc::channel();
        let show = move || {
            let mut is_shown = false;
            loop {
                match activities.recv_timeout(REDRAWN_EVERY) {
                    Ok(next) => activity = next,
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => break,
                }
                if since.elapsed() > SILENT_FOR {
                    eprint!("{CLEAR_LINE}adcc: {activity} ({} s)", since.elapsed().as_secs());
                    is_shown = true;
                }
            }
            eprint!("{}", if is_shown { CLEAR_LINE } else { "" });
        };
        let can_redraw = stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|kind| kind != "dumb");
        Self(can_redraw.then(|| (sender, thread::spawn(show))))
    }

    pub fn show(&self, activity: String) {
        self.0.iter().for_each(|(sender, _)| _ = sender.send(activity.clone()));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((sender, shower)) = self.0.take() {
            drop(sender);
            _ = shower.join();
        }
    }
}
