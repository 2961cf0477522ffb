"""Check the downloaded corpora. `spacy project assets` exits with 0 even when one is bad."""

import hashlib
import sys
from pathlib import Path

import srsly


def is_intact(asset: dict[str, str]) -> bool:
    path = Path(asset["dest"])
    return path.is_file() and hashlib.md5(path.read_bytes()).hexdigest() == asset["checksum"]


assets = srsly.read_yaml("project.yml")["assets"]
if bad := [asset["dest"] for asset in assets if not is_intact(asset)]:
    sys.exit(f"Missing or damaged: {', '.join(bad)}")
print(f"All {len(assets)} files match their checksums.")
