"""`python -m csi_sense` is `csi-sense`."""

from csi_sense.cli.main import main

main()
