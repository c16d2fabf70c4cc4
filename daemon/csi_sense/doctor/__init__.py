"""Walks the way of a packet, from board to broker, and stops at the first broken step."""
