"""The installed command: runs main.py from the folder that it was installed in."""

import sys
from pathlib import Path


def main() -> int:
    sys.path.insert(0, str(Path(__file__).parent))
    from main import main as run

    return run()
