//! A gate that one thread waits at and another releases.
use std::sync::{mpsc, Mutex};
use std::{env, thread, time::Duration};

#[allow(dead_code)]
#[path = "../../fixture/clients/rust/src/lib.rs"]
mod miscue;

#[derive(Default)]
struct Gate {
    waiter: Option<mpsc::Sender<()>>,
    permit: bool,
}

/// Returns whether the release came.
fn wait(gate: &Mutex<Gate>, arrived: mpsc::Sender<()>) -> bool {
    arrived.send(()).expect("nobody listens");
    let (wake, woken) = mpsc::channel();
    {
        let _registering = miscue::scope("registers");
        let mut gate = gate.lock().unwrap();
        if gate.permit {
            return true;
        }
        gate.waiter = Some(wake);
    }
    woken.recv_timeout(Duration::from_secs(1)).is_ok()
}

fn release(gate: &Mutex<Gate>, keeps_permit: bool) {
    let _releasing = miscue::scope("releases");
    let mut gate = gate.lock().unwrap();
    match gate.waiter.take() {
        Some(waiter) => waiter.send(()).expect("the waiter has gone"),
        // The bug: a release that finds nobody waiting is forgotten.
        None => gate.permit = keeps_permit,
    }
}

fn main() {
    let fixed = env::var("VARIANT").as_deref() == Ok("fixed");
    let gate = Mutex::default();
    let (arrived, arrival) = mpsc::channel();
    thread::scope(|scope| {
        let waiter = scope.spawn(|| wait(&gate, arrived));
        arrival.recv().expect("the waiter never came");
        // Stands for what the test checks while the waiter is at the gate.
        thread::sleep(Duration::from_millis(5));
        release(&gate, fixed);
        assert!(waiter.join().unwrap(), "the waiter was never released");
    });
}
