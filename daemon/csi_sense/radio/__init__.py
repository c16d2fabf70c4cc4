"""Everything before the first packet: the Pi's Wi-Fi chip, its tuning, and traffic for it to hear."""
