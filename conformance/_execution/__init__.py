"""The only code that compiles or calls a graph. It returns plain data and judges nothing."""

from conformance._model.errors import require_unix

# On import, because the modules here name signals that Windows lacks.
require_unix()
