"""The daemon: its settings, its loop, and its ways in and out (MQTT and local sockets)."""
