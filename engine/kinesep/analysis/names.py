"""What sources are called."""

import xarray as xr


def source_names(result: xr.Dataset) -> list[str]:
    """What each source is called.

    Parameters
    ----------
    result : Dataset
        A result of `separate`.

    Returns
    -------
    list of str
        Its name, or else "source" and its label. Like names get their labels added.

    Examples
    --------
    >>> import kinesep as ks
    >>> result = ks.separate(ks.phantoms.three_discs())
    >>> ks.source_names(ks.name_sources(result, {1: "kidney", 2: "kidney"}))
    ['kidney (1)', 'kidney (2)', 'source 3']
    """
    labels = result["source"].values.tolist()
    given = result["source_name"].values.tolist() if "source_name" in result else [""] * len(labels)
    names = [name or f"source {label}" for name, label in zip(given, labels, strict=True)]
    while len(set(names)) < len(names) and len(set(labels)) == len(labels):
        names = [
            f"{name} ({label})" if names.count(name) > 1 else name
            for name, label in zip(names, labels, strict=True)
        ]
    return names
