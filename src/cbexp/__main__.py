import sys

from cbexp.cli.main import main

sys.exit(main())
