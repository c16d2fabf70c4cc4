"""A camera-free room sensor built on Wi-Fi channel state information (CSI)."""
