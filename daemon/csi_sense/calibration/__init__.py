"""Teaching the sensor a room: recording takes, fitting classes to them, and keeping the profile."""
