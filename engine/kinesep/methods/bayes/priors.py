"""The constants of the Gamma priors, each with the range over which it acts."""

from kinesep.options import Option


def _constant(
    name: str, symbol: str, group: str, label: str, help: str, slider: tuple[float, float]
) -> Option[float]:
    return Option(
        name=name,
        kind="float",
        symbol=symbol,
        group=group,
        label=label,
        help=help,
        default=1e-10,
        limits=(1e-16, 1e12),
        slider=slider,
        log=True,
    )


IMAGE_PRIOR = (
    _constant(
        "phi0", "φ₀", "images", "Image sparsity", "Higher empties more faint pixels.", (1e-3, 1)
    ),
    _constant(
        "psi0", "ψ₀", "images", "Image floor", "Higher keeps faint pixels alive.", (1e-10, 1)
    ),
)
KERNEL_PRIOR = (
    _constant("alpha0", "α₀", "kernels", "Kernel sparsity", "Higher leaves fewer lags.", (1e-3, 1)),
    _constant("beta0", "β₀", "kernels", "Kernel floor", "Higher gives fuller kernels.", (1e-10, 1)),
)
CURVE_PRIOR = (
    _constant("alpha0", "α₀", "curves", "Curve shrinkage", "Higher fades weak sources.", (1, 1e5)),
    _constant("beta0", "β₀", "curves", "Curve floor", "Higher keeps weak sources.", (1e-2, 1e3)),
)
REGION_PRIOR = (
    _constant("phi0", "φ₀", "images", "Outside emptiness", "Higher tightens regions.", (1, 1e5)),
    _constant("psi0", "ψ₀", "images", "Outside floor", "Higher loosens regions.", (1e-3, 1e2)),
)
INPUT_PRIOR = (
    _constant(
        "zeta0", "ζ₀", "input", "Input shrinkage", "Higher pulls the input to zero.", (1, 1e5)
    ),
    _constant("eta0", "η₀", "input", "Input freedom", "Higher lets the input grow.", (1e-2, 1e3)),
)
NOISE_PRIOR = (
    _constant(
        "theta0", "ϑ₀", "noise", "Trust in the data", "Higher assumes less noise.", (1e2, 1e8)
    ),
    _constant("rho0", "ρ₀", "noise", "Assumed noise", "Higher assumes more noise.", (1e-1, 1e4)),
)
STARTING_INPUT: Option[str] = Option(
    name="initial_input",
    kind="choice",
    label="Starting input",
    help="The shape that the input function starts from.",
    group="input",
    default="exponential",
    choices=("exponential", "pulse", "first-pass"),
)

# Whatever a method calls them, it looks the constants up by these.
PHI0, PSI0 = IMAGE_PRIOR
ALPHA0, BETA0 = KERNEL_PRIOR
ZETA0, ETA0 = INPUT_PRIOR
THETA0, RHO0 = NOISE_PRIOR

DECONVOLUTION = (*IMAGE_PRIOR, *KERNEL_PRIOR, *INPUT_PRIOR, STARTING_INPUT, *NOISE_PRIOR)
