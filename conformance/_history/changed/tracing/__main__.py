"""A worker that records lines from PyTensor's import on."""

import os
import runpy
import sys

from conformance._execution.adapters import numba_in_python
from conformance._execution.cache.fingerprint import pytensor_folder
from conformance._history.changed.tracing.recording import BRIEF_VARIABLE, FOLDER_VARIABLE, RECORDING

RECORDING.start(pytensor_folder(), os.environ[FOLDER_VARIABLE])
if os.environ[BRIEF_VARIABLE] and sys.argv[1] == "numba":
    numba_in_python.install()
runpy.run_module("conformance._execution.worker", run_name="__main__")
