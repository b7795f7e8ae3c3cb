"""A sampled curve past its last sample."""

import numpy as np


def continued(times: np.ndarray, values: np.ndarray, at: np.ndarray) -> np.ndarray:
    """Samples joined by lines. Past the last one, the decay of the later half goes on."""
    late = (times >= min(times[-3:][0], times[-1] / 2)) & (values > 0)
    decay = min(np.polyfit(times[late], np.log(values[late]), 1)[0], 0) if late.sum() > 1 else 0
    return np.interp(at, times, values) * np.exp(decay * np.maximum(at - times[-1], 0))
