miscue: 1
name: a letter comes between the check and the wait
setup: javac -d "$MISCUE_TMP" Mailbox.java
run: java -cp "$MISCUE_TMP" Mailbox
points:
  locks: {line: Mailbox.java, code: synchronized (this)}
  starts_to_post: {line: Mailbox.java, code: mailbox.post, thread: Thread-*}
order: [locks.reached, starts_to_post, locks]
bug:
  shows: {stderr: the reader slept through its letter}
