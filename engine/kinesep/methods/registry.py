"""Every method, by name."""

from types import MappingProxyType
from typing import Any

from kinesep.errors import InputError
from kinesep.methods import (
    bss_plus,
    cam_cm,
    faroi,
    s_bss_dc,
    s_bss_vecdc,
    smooth_dc,
    st_jade,
    st_local,
    st_sobi,
)
from kinesep.methods.interface import Method
from kinesep.options import Option

_MODULES = (smooth_dc, s_bss_vecdc, s_bss_dc, bss_plus, faroi, cam_cm, st_local, st_sobi, st_jade)

METHODS = MappingProxyType({module.METHOD.name: module.METHOD for module in _MODULES})
DEFAULT_METHOD = "smooth-dc"


def declared_options() -> dict[str, Option]:
    """The options of all methods, each as the first that has it declares it."""
    options: dict[str, Option] = {}
    for method in (METHODS[DEFAULT_METHOD], *METHODS.values()):
        options |= {o.name: o for o in method.options if o.name not in options}
    return options


def is_signed(result: Any) -> bool:
    """Whether this is a fit whose sources have either sign, and so have `z_maps`.

    Parameters
    ----------
    result : Dataset
        A result of `separate`.

    Returns
    -------
    bool
        True for a result of `st-local`, `st-sobi` or `st-jade`.

    Examples
    --------
    >>> import kinesep as ks
    >>> result = ks.separate(ks.phantoms.three_discs())
    >>> ks.is_signed(result)
    False
    """
    attrs = getattr(result, "attrs", {})
    # A phantom names the method that suits it, but no version has fitted it.
    return "version" in attrs and attrs.get("method") in METHODS and METHODS[attrs["method"]].signed


def method_named(name: object) -> Method:
    if not isinstance(name, str) or name not in METHODS:
        raise InputError(f"method must be one of {', '.join(map(repr, METHODS))}, not {name!r}")
    return METHODS[name]
