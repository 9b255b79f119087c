//! Two tests that run side by side in one process, as under `cargo test`. Both change HOME.
use std::{env, path::PathBuf, sync::Mutex, thread};

static ENVIRONMENT: Mutex<()> = Mutex::new(());

#[inline(never)]
fn config_path() -> Option<PathBuf> {
    env::var_os("HOME").map(|home| PathBuf::from(home).join(".config/tool"))
}

#[inline(never)]
fn set_home(path: &str) {
    env::set_var("HOME", path);
}

#[inline(never)]
fn remove_home() {
    env::remove_var("HOME");
}

fn config_is_under_home() {
    set_home("/home/tester");
    assert!(config_path().is_some(), "HOME has gone");
}

fn there_is_no_config_without_a_home() {
    remove_home();
    assert_eq!(config_path(), None, "HOME has come back");
}

fn main() {
    let fixed = env::var("VARIANT").as_deref() == Ok("fixed");
    let tests: [(&str, fn()); 2] = [
        ("with_home", config_is_under_home),
        ("without_home", there_is_no_config_without_a_home),
    ];
    thread::scope(|scope| {
        for (name, test) in tests {
            let run = move || {
                let _turn = fixed.then(|| ENVIRONMENT.lock());
                test();
            };
            let thread = thread::Builder::new().name(name.into());
            thread.spawn_scoped(scope, run).expect("no thread");
        }
    });
}
