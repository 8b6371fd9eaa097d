import sys

from motorcade.cli import main

sys.exit(main())
