//! What every client's test program does: see clients_test.cpp.
use std::future::Future;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Wake};
use std::thread::{self, Thread};

#[path = "../../../fixture/clients/rust/src/lib.rs"]
mod miscue;
use miscue::asynchronous as tasks;

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

/// The least of executors: all tasks on this one thread.
fn run_all(mut all: Vec<Pin<Box<dyn Future<Output = ()>>>>) {
    let waker = Arc::new(Unpark(thread::current())).into();
    let mut context = Context::from_waker(&waker);
    loop {
        all.retain_mut(|task| task.as_mut().poll(&mut context).is_pending());
        if all.is_empty() {
            return;
        }
        thread::park();
    }
}

fn say(name: &str, word: &str) {
    let _scope = miscue::scope(name);
    println!("{word}");
}

fn main() {
    if std::env::args().any(|arg| arg == "tasks") {
        run_all(vec![
            Box::pin(tasks::around("left \"é\"", async { println!("left") })),
            Box::pin(tasks::around("right", async { println!("right") })),
        ]);
        run_all(vec![Box::pin(tasks::point("joined"))]);
        run_all(vec![Box::pin(tasks::hold("held"))]);
    } else {
        let left = thread::spawn(|| say("left \"é\"", "left"));
        say("right", "right");
        left.join().unwrap();
        miscue::point("joined");
        miscue::hold("held");
    }
    println!("released");
}
