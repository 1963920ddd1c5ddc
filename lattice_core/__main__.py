"""``python -m lattice_core`` starts the installed ``lattice`` command."""

from importlib.metadata import distribution

if __name__ == "__main__":
    command = distribution("lattice-core").entry_points["lattice"]
    command.load()()
