"""`headwater compile`."""


def compile_command() -> None:
    """Compile every kernel now, so that no later run has to."""
    from headwater.cli.progress import compile_progress
    from headwater.world.runtime.compile_cache import user_cache
    from headwater.world.runtime.precompiler import compile_all

    with compile_progress():
        compile_all()
    print(f"The kernels are compiled, in {user_cache()}")
