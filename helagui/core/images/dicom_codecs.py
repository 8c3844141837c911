"""A pydicom decoder plug-in for the compressions that imagecodecs has and Pillow lacks."""

import imagecodecs
from pydicom import uid
from pydicom.pixels import get_decoder
from pydicom.pixels.decoders.base import DecodeRunner

_CODECS = {
    uid.JPEGExtended12Bit: imagecodecs.jpeg8_decode,
    uid.JPEGLossless: imagecodecs.jpeg8_decode,
    uid.JPEGLosslessSV1: imagecodecs.jpeg8_decode,
    uid.JPEGLSLossless: imagecodecs.jpegls_decode,
    uid.JPEGLSNearLossless: imagecodecs.jpegls_decode,
    uid.HTJ2KLossless: imagecodecs.jpeg2k_decode,
    uid.HTJ2KLosslessRPCL: imagecodecs.jpeg2k_decode,
    uid.HTJ2K: imagecodecs.jpeg2k_decode,
}


def offer_codecs() -> None:
    for syntax in _CODECS:
        get_decoder(syntax).add_plugin("helagui", (__name__, "decode_frame"))


def is_available(syntax: str) -> bool:
    """pydicom asks each plug-in this."""
    return syntax in _CODECS


def decode_frame(frame: bytes, runner: DecodeRunner) -> bytes:
    pixels = _CODECS[runner.transfer_syntax](frame)
    runner.set_option("planar_configuration", 0)
    runner.set_option("bits_allocated", 8 * pixels.itemsize)
    return pixels.tobytes()
