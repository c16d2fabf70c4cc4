"""From decisions to MQTT topics, and the device that Home Assistant makes of them."""
