//! The threads that take turns. They know nothing of entries or engines, and keep nothing between turns.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread;

use super::job::{Done, Job};

/// An unfolding recurses on the nesting of loops.
const STACK_BYTES: usize = 64 << 20;

pub type Reply = thread::Result<Done>;
type Order = (Job, Sender<Reply>);

/// Its threads end when it is dropped and they have finished the turns that were sent.
pub struct Crew {
    orders: Sender<Order>,
    queue: Arc<Mutex<Receiver<Order>>>,
    threads: usize,
    most_threads: usize,
}

impl Crew {
    pub fn new(most_threads: usize) -> Crew {
        let (orders, queue) = mpsc::channel();
        Crew { orders, queue: Arc::new(Mutex::new(queue)), threads: 0, most_threads }
    }

    /// Starts threads until there is one for each of so many turns. False if the system has no room for any.
    pub fn hire(&mut self, turns: usize) -> bool {
        while self.threads < turns.min(self.most_threads) {
            let queue = self.queue.clone();
            let next = move || queue.lock().expect("no panic under this lock").recv().ok();
            let serve = move || {
                while let Some((job, reply)) = next() {
                    reply.send(catch_unwind(AssertUnwindSafe(|| job.run()))).ok();
                }
            };
            match thread::Builder::new().stack_size(STACK_BYTES).spawn(serve) {
                Ok(_) => self.threads += 1,
                Err(_) => self.most_threads = self.threads,
            }
        }
        self.threads > 0
    }

    pub fn send(&self, job: Job) -> Receiver<Reply> {
        let (reply, receiver) = mpsc::channel();
        self.orders.send((job, reply)).expect("the crew holds the queue");
        receiver
    }
}
