"""Let a frozen game serve as its own compiling helper, on a CPU that its kernels were not compiled for."""

import sys

if sys.argv[1:] == ["--compile-headwater-kernels"]:
    from headwater.world.runtime.compile_helper import serve

    serve()
