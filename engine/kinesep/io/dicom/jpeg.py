"""The JPEG family for pydicom, through imagecodecs. pydicom's usual plugin is under the GPL."""

from pydicom import uid
from pydicom.pixels.decoders.base import Decoder, DecodeRunner

# The names in this module are those that pydicom asks of a plugin.
_CODECS = {
    **dict.fromkeys(uid.JPEGTransferSyntaxes, "jpeg8_decode"),
    **dict.fromkeys(uid.JPEGLSTransferSyntaxes, "jpegls_decode"),
    **dict.fromkeys(uid.JPEG2000TransferSyntaxes, "jpeg2k_decode"),
}
DECODER_DEPENDENCIES = dict.fromkeys(_CODECS, ("imagecodecs",))


def is_available(syntax: str) -> bool:
    return syntax in _CODECS


def decode_frame(encoded: bytes, runner: DecodeRunner) -> bytes:
    import imagecodecs

    frame = getattr(imagecodecs, _CODECS[runner.transfer_syntax])(encoded)
    return frame.astype(runner.pixel_dtype).tobytes()


def decoder(syntax: uid.UID) -> Decoder:
    """One of our own, so that pydicom's decoders stay as they are."""
    own = Decoder(syntax)
    own.add_plugin("imagecodecs", (__name__, "decode_frame"))
    return own
