"""What kernels are written in: decorators, records and SIMD lanes. See docs/kernels.md."""

import numba

if numba.config.DISABLE_JIT:
    raise ImportError(
        "retro-env cannot run with NUMBA_DISABLE_JIT set: its kernels use SIMD types that exist "
        "only in compiled code. Unset it. To debug a bot, write it in Python (see "
        "retro_env.python_bot)."
    )
