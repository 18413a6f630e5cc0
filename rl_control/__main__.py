"""`python -m rl_control`, the same as `rl-control`."""

import sys

from rl_control.cli import main

sys.exit(main())
