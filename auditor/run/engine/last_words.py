"""What a child process printed last, for the message about its end."""

import contextlib
import signal
import subprocess
import threading
from collections import deque

from auditor.core.text import brief, quoted, without_credentials


class LastWords:
    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self._process, self._lines = process, deque[bytes](maxlen=5)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as output:
            self._lines.extend(line for line in iter(lambda: output.readline(2000), b"") if line.strip())

    def epitaph(self) -> str:
        """Continues a sentence that starts with the process."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(1.0)
        self._listener.join(0.5)
        code = self._process.returncode or 0
        how = f"was ended by signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"exited with code {code}"
        words = brief(without_credentials(b" ".join(list(self._lines)).decode(errors="replace")[-400:]), 400)
        return how + (f" after saying {quoted(words, 400)}" if words else "")
