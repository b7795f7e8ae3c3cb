"""File names."""

from pathlib import Path


def suffix(path: Path) -> str:
    name = path.name.lower()
    packed = (".nii.gz", ".img.gz", ".brik.gz", ".raw.gz")
    return next((ending for ending in packed if name.endswith(ending)), path.suffix.lower())


def stem(path: Path) -> str:
    return path.name[: len(path.name) - len(suffix(path))]
