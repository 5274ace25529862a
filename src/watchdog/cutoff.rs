//! Runs other programs, which end when qsym must.

use std::os::unix::process::CommandExt;
use std::process::{Command, Output, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};
use std::{io, thread};

use super::Alarm;
use super::clock::TICK;

/// How long to wait for a killed program to be gone. A server that it started may keep its pipes open for ever.
const DYING_TIME: Duration = Duration::from_millis(300);

/// When to give up on a compiler. The default is never.
#[derive(Debug, Clone, Default)]
pub struct Cutoff {
    deadline: Option<Instant>,
    interrupt: Arc<AtomicBool>,
    cause: Arc<OnceLock<Alarm>>,
}

impl Cutoff {
    pub fn new(deadline: Option<Instant>, interrupt: Arc<AtomicBool>) -> Cutoff {
        Cutoff { deadline, interrupt, cause: Arc::default() }
    }

    /// Why a program was stopped or not started, if one was.
    pub fn cause(&self) -> Option<Alarm> {
        self.cause.get().copied()
    }

    fn check(&self) -> io::Result<()> {
        let cause = if self.interrupt.load(Ordering::Relaxed) {
            Alarm::Interrupt
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Alarm::Time
        } else {
            return Ok(());
        };
        self.cause.get_or_init(|| cause);
        Err(io::Error::other("it was stopped"))
    }

    /// As [`Command::output`], with no input.
    pub fn output(&self, command: &mut Command) -> io::Result<Output> {
        self.output_within(command, Duration::MAX)
    }

    /// The same for a program that may never end. One that takes too long has timed out, and stops no other.
    pub fn output_within(&self, command: &mut Command, limit: Duration) -> io::Result<Output> {
        self.check()?;
        let start = Instant::now();
        let check = || if start.elapsed() > limit { Err(io::ErrorKind::TimedOut.into()) } else { self.check() };
        // A compiler starts programs of its own, and a group lets one signal end them all.
        let child =
            command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0).spawn()?;
        let group = child.id() as libc::pid_t;
        // SAFETY: the call takes any numbers, and this one names the group that was just made.
        let kill = || unsafe { libc::killpg(group, libc::SIGKILL) };
        let (sender, receiver) = mpsc::channel();
        let collect = move || sender.send(child.wait_with_output()).ok();
        thread::Builder::new().spawn(collect).inspect_err(|_| _ = kill())?;
        loop {
            match receiver.recv_timeout(TICK) {
                Err(RecvTimeoutError::Timeout) => check().inspect_err(|_| {
                    kill();
                    receiver.recv_timeout(DYING_TIME).ok();
                })?,
                received => return received.map_err(io::Error::other)?,
            }
        }
    }
}
