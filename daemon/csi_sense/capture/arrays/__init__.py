"""Arrays and tables of CSI, which say nothing of themselves, so that their user must."""
