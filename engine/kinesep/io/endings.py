"""File names."""

from pathlib import Path


def suffix(path: Path) -> str:
    name = path.name.lower()
    return ".nii.gz" if name.endswith(".nii.gz") else path.suffix.lower()


def stem(path: Path) -> str:
    return path.name[: len(path.name) - len(suffix(path))]
