"""What a frozen game does before its own code."""


def _start_headwater() -> None:
    import sys
    from pathlib import Path

    from headwater.packing.llvm_archive import unpack

    unpack(Path(sys._MEIPASS))  # type: ignore[attr-defined]
    if sys.argv[1:] == ["--compile-headwater-kernels"]:  # on a CPU that its kernels were not compiled for
        from headwater.world.runtime.compile_helper import serve

        serve()


_start_headwater()
