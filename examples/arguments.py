"""The options that the examples share."""

import argparse
from pathlib import Path


def folders(description: str, *, out: str = "docs/figures") -> tuple[Path, Path]:
    """The folder of agency files, and the one to write figures to, which is made if need be."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default="../shared/data", help="the agencies' files")
    parser.add_argument("--out", type=Path, default=out, help="where any figures go")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    return options.data, options.out
