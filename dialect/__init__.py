"""What every other package builds on: the bindings, types, builders, views and patterns."""

import time

from hloom.dialect.platforms import require_supported

# `import hloom` runs this. The disk cache is not used by a process whose source has changed since.
IMPORTED_AT = time.time_ns()

require_supported()
