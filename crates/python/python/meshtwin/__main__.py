"""The `meshtwin` command. Its flags, output and exit codes are those of the native binary."""

import signal
import sys

from . import _ifc, _native


def main() -> int:
    # Python would only note Ctrl-C, and act on it when the command has finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command(sys.argv[1:], _ifc.converter())


if __name__ == "__main__":
    sys.exit(main())
