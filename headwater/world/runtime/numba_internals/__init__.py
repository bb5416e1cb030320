"""Everything that reaches into numba's private parts.

With a numba whose internals differ, kernels compile in its own way, and an unusable cache is skipped.
"""

import numba

IS_TESTED_VERSION = numba.version_info.short == (0, 68)
CAN_BOX = numba.version_info.short <= (0, 68)  # boxing is the same back to the oldest supported version
