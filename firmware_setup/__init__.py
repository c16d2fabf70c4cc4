"""Switches a Pi's Wi-Fi chip between a Nexmon CSI build and its stock firmware."""
