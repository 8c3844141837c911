"""An export has a fingerprint of its own, but need not encode again what its original has.

Only the machine that made and checked the export knows them for twins. A file that could claim
that for itself could fill another encoder's cache with wrong features.
"""

from contextlib import suppress

from helagui.core.base.cache import Store
from helagui.core.features.encoder import Encoder

_TWINS = Store("twins", "encoders")


def note_twins(copy: Encoder, original: Encoder) -> None:
    if (copy.precision, copy.preparation) == (original.precision, original.preparation):
        with suppress(OSError):
            _TWINS.put({copy.cache_key: original.store_name.encode()})


def share_cache_with_twin(encoder: Encoder) -> None:
    with suppress(OSError):
        found = _TWINS.get([encoder.cache_key])
        encoder.twins = {key: name.decode() for key, name in found.items()}
