//! Two threads each make a file of their own if nobody has claimed the job yet.
use std::{fs, path::Path, thread};

fn claim(name: &str) {
    if !Path::new("claimed").exists() {
        fs::write("claimed", "").unwrap();
        fs::write(name, "").unwrap();
    }
}

fn main() {
    let other = thread::spawn(|| claim("a"));
    claim("b");
    other.join().unwrap();
}
