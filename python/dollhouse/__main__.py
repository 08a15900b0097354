"""The `dollhouse` command: the same as the Rust program, but it also takes `--learner py:module:Class`."""

import signal
import sys

from . import _native
from ._host import Host

__all__: list[str] = []


def main() -> int:
    """Runs the command line, and returns its exit code."""
    # The engine listens for signals itself, so that a second Ctrl-C ends even a learner that hangs.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # What a learner prints must not get into `--json`.
    sys.stdout = sys.stderr
    with Host() as host:
        return _native.main(sys.argv[1:], host)


if __name__ == "__main__":
    sys.exit(main())
