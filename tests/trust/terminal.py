"""Drives an interactive bash on a terminal, and prints each step that it gets through."""
import os
import pty

pid, terminal = pty.fork()
if pid == 0:
    os.execvpe("bash", ["bash", "--norc", "--noediting", "-i"], {"PATH": os.environ["PATH"], "PS1": "ready> "})

for keys, awaited in [
    (b"", b"ready> "),
    (b"sed -u s/ask/answer/\nask one\n", b"answer one"),
    (b"\x1a", b"Stopped"),
    (b"fg\nask two\n", b"answer two"),
    (b"\x03", b"ready> "),
    (b"echo status $?\n", b"status 130"),
]:
    os.write(terminal, keys)
    seen = b""
    while awaited not in seen:
        seen += os.read(terminal, 1024)
    print(awaited.decode())
os.write(terminal, b"exit 0\n")
os.waitpid(pid, 0)
