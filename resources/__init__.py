"""Files that ship with the program: samples, icons and templates."""

from pathlib import Path

FOLDER = Path(__file__).parent
