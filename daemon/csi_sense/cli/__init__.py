"""The `csi-sense` command: a module for each subcommand."""
