"""`headwater compile`."""

import contextlib


def compile_command() -> None:
    """Compile every kernel now, so that no later run has to."""
    from headwater.cli.progress import compile_progress
    from headwater.errors import HeadwaterError
    from headwater.world.runtime.compile_cache import is_compiled, user_cache
    from headwater.world.runtime.precompiler import Precompiler
    from headwater.world.runtime.signatures import listed

    with compile_progress(), contextlib.closing(Precompiler()) as precompiler:
        precompiler.require(listed())
    if not all(map(is_compiled, listed())):
        raise HeadwaterError(f"the kernels could not be compiled into {user_cache()}: can it be written?")
    print(f"The kernels are compiled, in {user_cache()}")
