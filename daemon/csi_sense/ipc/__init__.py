"""What the daemon and its clients share: sockets, typed messages and the identity of the install."""
