"""The installed command: runs main.py from the folder that it was installed in."""

import sys
from pathlib import Path


def main() -> None:
    sys.path.insert(0, str(Path(__file__).parent))
    from main import run_and_exit

    run_and_exit()
