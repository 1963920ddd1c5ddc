"""Stop at once, and say what works, where the pinned packages have no wheels."""

import platform
import sys

ADVICE = """The pinned packages have no wheels for {}. They have them for:

  Linux with glibc (x86-64 or ARM) and Macs with Apple silicon   Python 3.11 to 3.15
  Intel Macs                                                     Python 3.11 to 3.13
  Windows                                                        inside WSL, as for Linux

To choose another Python, delete .venv if there is one, and run: make book PYTHON=python3.13
conda can also supply one: see environment.yml."""

NEWEST = {
    ("glibc", "x86_64"): (3, 15),
    ("glibc", "aarch64"): (3, 15),
    ("Darwin", "arm64"): (3, 15),
    ("Darwin", "x86_64"): (3, 13),
}


def problem(system, machine, version):
    """Return the advice for a platform without wheels, or None."""
    if (3, 11) <= version <= NEWEST.get((system, machine), ()):
        return None
    return ADVICE.format(f"Python {version[0]}.{version[1]} on {system} ({machine})")


if __name__ == "__main__":
    system = "glibc" if platform.libc_ver()[0] == "glibc" else platform.system()
    sys.exit(problem(system, platform.machine(), sys.version_info[:2]))
