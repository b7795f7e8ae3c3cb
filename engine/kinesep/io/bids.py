"""The sidecars that BIDS gives a file."""

from pathlib import Path
from typing import Any

from kinesep.errors import InputError
from kinesep.io.endings import stem
from kinesep.io.timing import injection_of, sidecar_fields


def sidecars_of(file: Path) -> list[Path]:
    """From the dataset's top folder down, so that a later one overrules an earlier."""
    own, folders = file.with_name(f"{stem(file)}.json"), file.absolute().parents
    *entities, kind = stem(file).split("_")
    # A file lies at most below a subject, a session and a type of data.
    tops = (
        n for n, each in enumerate(folders[:4]) if (each / "dataset_description.json").is_file()
    )
    inherited = [
        sidecar
        for folder in reversed(folders[: next(tops, -1) + 1])
        for sidecar in sorted(folder.glob("*.json"), key=lambda path: path.name.count("_"))
        if (parts := sidecar.stem.split("_"))[-1] == kind and set(parts[:-1]) <= set(entities)
    ]
    return list(dict.fromkeys([*inherited, *[own.absolute()] * own.is_file()]))


def fields_of(file: Path) -> dict[str, Any]:
    return {key: value for each in sidecars_of(file) for key, value in sidecar_fields(each).items()}


def injection_for_blood(table: Path) -> float:
    """Its times count from the `TimeZero` of the image beside it, and ours from the injection."""
    entities = {part for part in table.name.split("_")[:-1] if not part.startswith("recording-")}
    found = {
        injection_of(fields_of(image))
        for image in table.parent.glob("*_pet.*")
        if entities <= set(image.name.split("_"))
    }
    if len(found) > 1:
        raise InputError(f"the images beside {table.name} disagree on InjectionStart")
    return found.pop() if found else 0.0


def _belonging(study: Path, pattern: str, own: str) -> list[Path]:
    """Files beside the study that have no entity but its own, and one that starts with `own`."""
    entities = set(stem(study).split("_"))
    return [
        file
        for file in sorted(study.parent.glob(pattern))
        if (parts := {part for part in file.name.split("_")[:-1] if not part.startswith(own)})
        and parts <= entities
    ]


def blood_tables(study: Path) -> list[Path]:
    return _belonging(study, "*_blood.tsv", "recording-")


def mask_for(study: Path, label: str) -> Path | None:
    found = _belonging(study, f"*_label-{label}_mask.*", "label-")
    masks = [file for file in found if file.suffix != ".json"]
    return max(masks, key=lambda file: file.name.count("_"), default=None)


def confound_tables(study: Path) -> list[Path]:
    return _belonging(study, "*_desc-confounds_*.tsv", "desc-")
