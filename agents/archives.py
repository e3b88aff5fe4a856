"""Reading `.npz` files that may be damaged or hostile."""

import math
import tokenize
import zipfile
import zlib

import numpy as np

from retro_env.jit.records import Array

# What zipfile, its decompressor and NumPy's header parser raise on bad bytes.
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    tokenize.TokenError,
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,
    SyntaxError,
    TypeError,
)


def read_array(archive: zipfile.ZipFile, name: str, most: int) -> Array:
    """At most `most` numbers. The header is checked first: NumPy allocates whatever it claims."""
    if f"{name}.npy" not in archive.namelist():
        raise ValueError(f"it has no array named {name}")
    if archive.getinfo(f"{name}.npy").compress_type > zipfile.ZIP_DEFLATED:
        raise ValueError(f"{name} is not compressed as NumPy does it")
    with archive.open(f"{name}.npy") as file:
        if np.lib.format.read_magic(file) != (1, 0):
            raise ValueError(f"{name} is not a plain array")
        shape, _, kind = np.lib.format.read_array_header_1_0(file)
        if kind.kind not in "biuf" or kind.itemsize > 8:
            raise ValueError(f"{name} holds {kind}, and should hold numbers")
        if not 0 <= math.prod(shape) <= most:
            raise ValueError(f"{name} has shape {shape}, and may hold {most:,} numbers at most")
        file.seek(0)
        return np.lib.format.read_array(file, allow_pickle=False)
