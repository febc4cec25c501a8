import sys

from tests.benchmarks.running import main

sys.exit(main())
