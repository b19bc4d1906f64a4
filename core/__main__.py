"""`python -m ssplan` is the `ssplan` command."""

import runpy

runpy.run_module("ssplan.plugins.commands.main", run_name="__main__")
