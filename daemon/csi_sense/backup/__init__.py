"""One file with all that a fresh card needs to be the same sensor."""
