"""A worker that records lines from PyTensor's import on."""

import os
import runpy

from conformance._execution.cache.fingerprint import pytensor_folder
from conformance._history.changed.tracing.recording import FOLDER_VARIABLE, RECORDING

RECORDING.start(pytensor_folder(), os.environ[FOLDER_VARIABLE])
runpy.run_module("conformance._execution.worker", run_name="__main__")
