//! A test that starts a background task and then looks at its result.
use std::{env, fs, thread, time::Duration};

fn main() {
    let path = env::temp_dir().join("result");
    let task = thread::spawn({
        let path = path.clone();
        move || fs::write(path, "done").expect("the task could not write")
    });

    let result = if env::var("VARIANT").as_deref() == Ok("fixed") {
        task.join().expect("the task failed");
        fs::read_to_string(&path)
    } else {
        thread::sleep(Duration::from_millis(5));
        let result = fs::read_to_string(&path);
        task.join().expect("the task failed");
        result
    };
    assert_eq!(result.ok().as_deref(), Some("done"), "no result yet");
}
