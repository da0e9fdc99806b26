"""Make the store that every later version must open: python -m tests.pipeline.kept_store

Make a new one for a new format only, and keep the old one.
"""

import shutil
import tempfile
from pathlib import Path

import tsdiff
from tsdiff.pipeline.store.manifest import FORMAT_VERSION

KEPT = Path(__file__).with_name(f"format-{FORMAT_VERSION}.zip")
SPEC = {
    "name": "kept",
    "seed": 1,
    "replicates": 300,
    "checkpoints": 2,
    "keep_samples": 3,
    "grid": {"gamma": [0.25, 0.125], "gaps": [[0, 1]]},
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        tsdiff.sweep(SPEC, folder, workers=1, prefect=False)
        print(shutil.make_archive(str(KEPT.with_suffix("")), "zip", folder))
