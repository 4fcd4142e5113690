import sys

from conformance._fronts.cli.main import main

sys.exit(main())
