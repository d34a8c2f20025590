"""The subcommands of `newswatch`: each module has `arguments(parser)` and `run(args)`."""
