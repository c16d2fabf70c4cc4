"""The settings that the daemon and its clients share."""
