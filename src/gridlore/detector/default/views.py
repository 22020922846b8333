"""Four views of a signature, each a unit vector. Prototypes live in the same space."""

from math import expm1

import numpy as np
from numpy.typing import NDArray

from gridlore.detector.default.checks.base import Symptom
from gridlore.detector.default.incident import STRAIN_SCALE, Signature
from gridlore.detector.runtime import open_session

EMBEDDING = 16

_PLAIN = 9
SUDDEN, GRADUAL = 5, 6  # where the symptoms view holds the laws that broke in each way

VIEWS = {
    "symptoms": slice(0, _PLAIN),  # which symptoms there are, and how suddenly they came; not learned
    "graph": slice(_PLAIN, _PLAIN + EMBEDDING),
    "sequence": slice(_PLAIN + EMBEDDING, _PLAIN + 2 * EMBEDDING),
    "place": slice(_PLAIN + 2 * EMBEDDING, None),  # the blame on each asset; not learned
}


class Viewer:
    """Embeds signatures, with the experts running in ONNX Runtime."""

    def __init__(self, experts: bytes) -> None:
        self._session = open_session(experts)
        # Buffers that are bound once spare each call its conversions, a quarter of the time.
        self._binding = self._session.io_binding()
        self._inputs = {node.name: np.zeros(node.shape, np.float32) for node in self._session.get_inputs()}
        for name, buffer in self._inputs.items():
            self._binding.bind_cpu_input(name, buffer)
        self._learned = np.zeros(2 * EMBEDDING, np.float32)
        self._binding.bind_output(
            "embedding", "cpu", 0, np.float32, (1, 2 * EMBEDDING), self._learned.ctypes.data
        )

    def embed(self, signature: Signature) -> NDArray[np.float32]:
        for name, buffer in self._inputs.items():
            buffer[0] = getattr(signature, name)
        self._session.run_with_iobinding(self._binding)
        return np.concatenate([symptoms(signature), self._learned, unit(signature.place)], dtype=np.float32)


def symptoms(signature: Signature) -> NDArray[np.floating]:
    """Return the symptoms in terms that tell behaviours apart, with what one explains taken from the others.

    A law that breaks at once means a change that the reports hide; one that breaks by degrees, a drift.
    Stale readings break laws by degrees as well, so beside them only a hard, sudden break is news.
    """
    shown = signature.course[-1].tolist()
    first, later = expm1(STRAIN_SCALE * shown[-2]), expm1(STRAIN_SCALE * shown[-1])
    # A value that comes to rest only after others gave the alarm has merely ended its ramp.
    frozen = min(shown[Symptom.FROZEN], 10 * signature.course.item(-2, Symptom.FROZEN))
    silent = shown[Symptom.SILENT]
    broken = max(shown[Symptom.INCONSISTENT], shown[Symptom.CONTRADICTED])
    steadiness = (min(first, later) - 0.3) / (max(first, later) + 1e-9)  # a ramp grows, and a gust passes
    sudden = _ramp(steadiness, 0.45, 0.8) * _ramp(signature.jolt, 0.6, 1.2)
    if frozen > 0.3:
        sudden = _ramp(signature.jolt, 0.9, 1.7) * (1 - silent)
    if stalled := min(2 * shown[Symptom.STALLED], 1.0):  # reports are being held, so something is hidden
        broken, sudden = max(broken, shown[Symptom.STALLED]), max(sudden, stalled)
    strayed = shown[Symptom.STRAYED]
    moved = max(shown[Symptom.INJECTED], shown[Symptom.UNCOMMANDED])
    hidden = min(2 * frozen, 1.0)  # a change that comes to light beside frozen readings was hidden by them
    vector = [
        max(
            moved * (1 - hidden), shown[Symptom.UNPRECEDENTED], strayed * sudden * (1 - broken) * (1 - hidden)
        ),
        shown[Symptom.UNRESPONSIVE],
        frozen * (1 - silent),
        silent,
        shown[Symptom.REPLAYED],
        max(broken * sudden, min(4 * max(moved, strayed), 1.0) * hidden),
        max(broken, strayed) * (1 - sudden) * (1 - min(1.5 * frozen, 1.0)),
        shown[Symptom.UNUSUAL],
        0.3 * shown[Symptom.REDIRECTED],  # a means to many ends
    ]
    return unit(np.array(vector))


def _ramp(value: float, low: float, high: float) -> float:
    return min(max((value - low) / (high - low), 0.0), 1.0)


def unit(vector: NDArray[np.floating]) -> NDArray[np.floating]:
    return vector / (float(vector @ vector) ** 0.5 or 1.0)
