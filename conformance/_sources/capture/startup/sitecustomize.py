"""Python imports this in each process that a watched program starts, so that it is watched too."""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

# Another version of Python could not load the harness's packages.
if os.environ.get("PYTENSOR_CONFORMANCE_PYTHON") == sys.implementation.cache_tag:
    import wrapt

    wrapt.register_post_import_hook("conformance._sources.capture.host:watch_child", "pytensor")

# This file hides the user's own, if there is one.
_others = [entry for entry in sys.path if not __file__.startswith(entry + os.sep + "sitecustomize")]
if (_hidden := PathFinder.find_spec("sitecustomize", _others)) and _hidden.loader:
    sys.modules[__name__] = module_from_spec(_hidden)
    _hidden.loader.exec_module(sys.modules[__name__])
