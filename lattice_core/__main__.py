"""``python -m lattice_core`` is the ``lattice`` command."""

from .cli import main

if __name__ == "__main__":
    main(prog_name="lattice")
