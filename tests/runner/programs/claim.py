"""Two threads each make a file of their own if nobody has claimed the job."""
from pathlib import Path
from threading import Thread


def claim(name: str) -> None:
    if not Path("claimed").exists():
        Path("claimed").write_text("")
        Path(name).write_text("")


Thread(target=claim, args=["a"]).start()
claim("b")
