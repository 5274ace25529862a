//! Ctrl-C, and the SIGTERM that CI sends at its time limit. The two act alike.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::{emulate_default_handler, exit};

use super::streams::is_output_stalled;
use crate::watchdog;

/// How long a signal waits for the compilers to be cleared away, or for a reader that has stalled.
const PATIENCE: Duration = Duration::from_millis(900);
/// A shell reports a process that a signal ended with this and the signal's number.
const SIGNALLED: c_int = 128;

/// What a signal does.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Response {
    /// It ends the compilers, and soon the process unless another response is chosen.
    #[default]
    StopLoading,
    /// It ends the run with what is known, and a second one ends the process.
    Report,
    /// It ends the process at once.
    Die,
}

#[derive(Clone, Copy, Default)]
struct State {
    response: Response,
    received: Option<c_int>,
}

#[derive(Clone, Default)]
pub struct SignalHandler(Arc<Mutex<State>>);

impl SignalHandler {
    /// A signal raises `interrupt`. If there can be no handler, signals still end the run, only with less said.
    pub fn install(interrupt: Arc<AtomicBool>) -> SignalHandler {
        let handler = SignalHandler::default();
        let listener = handler.clone();
        let (sender, receiver) = mpsc::channel();
        let listen = move || receiver.recv().map(|signals| listener.listen(signals, &interrupt));
        if thread::Builder::new().spawn(listen).is_ok()
            && let Ok(signals) = Signals::new([SIGINT, SIGTERM])
        {
            sender.send(signals).ok();
        }
        handler
    }

    /// This holds for a signal that has come already, too.
    pub fn respond_with(&self, response: Response) {
        self.update(|state| state.response = response);
    }

    fn update(&self, change: impl FnOnce(&mut State)) -> State {
        let mut state = self.0.lock().expect("nothing panics under this lock");
        change(&mut state);
        if let (Response::Die, Some(signal)) = (state.response, state.received) {
            emulate_default_handler(signal).ok();
        }
        *state
    }

    fn listen(&self, mut signals: Signals, interrupt: &AtomicBool) {
        let Some(first) = signals.forever().next() else { return };
        self.update(|state| state.received = Some(first));
        interrupt.store(true, Ordering::Relaxed);
        watchdog::sleep(PATIENCE);
        // `timeout` sends SIGTERM to the process and at once to its group, which is not a second request.
        let is_repeated = Vec::from_iter(signals.pending()).contains(&SIGINT);
        let is_reporting = self.update(|_| {}).response == Response::Report;
        if is_reporting && !is_repeated && !is_output_stalled() {
            signals.forever().next();
        }
        // This flushes nothing, and so cannot wait for a stream that has stalled.
        exit(SIGNALLED + first);
    }
}
