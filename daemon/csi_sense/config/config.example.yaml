# csi-sense settings. Every key is optional. To set one, remove its "# " and keep the indentation,
# then run: sudo systemctl restart csi-sensed

# The sensor's name in MQTT topics and in Home Assistant. Default: the host's name.
# name: hall

# The interface on which the Nexmon firmware delivers CSI.
# interface: wlan0

# Receive CSI as UDP instead. Whoever can reach this address can forge presence.
# listen: 127.0.0.1:5500

# Where the profile and the install's identity are kept.
# state_dir: /var/lib/csi-sense

# Where the daemon's local sockets are. Default: /run/csi-sense for the service, else state_dir.
# socket_dir: /run/csi-sense

# zprcn (the default), mba, or the path of your own .tflite file.
# model: /etc/csi-sense/my-model.tflite

sensing:
  # Follow only this sender, usually your router. Default: the steadiest link, which may be a neighbour's.
  # sender: 3c:a6:2f:01:02:03

  # 0 to 1. Higher notices smaller movements, and raises more false alarms.
  # sensitivity: 0.5

  # Seconds that motion stays on after the last movement.
  # motion_off_delay_s: 3

  # Seconds that the room stays occupied after the last sign of a person.
  # presence_hold_s: 45

mqtt:
  # mqtt://HOST:PORT, or mqtts://HOST:PORT for TLS. Without a broker nothing is published.
  # broker: mqtt://homeassistant.local:1883

  # username: csi-sense

  # A file that holds only the password, readable by the service alone.
  # password_file: /etc/csi-sense/mqtt-password

  # For mqtts, trust this certificate authority. Default: those of the system.
  # ca_file: /etc/csi-sense/ca.pem

  # For mqtts, a client certificate and its key, if the broker asks for one.
  # cert_file: /etc/csi-sense/client.pem
  # key_file: /etc/csi-sense/client.key

  # Seconds of silence after which each side takes the other for gone.
  # keepalive_s: 15

  # Announce the sensor to Home Assistant, and obey its controls.
  # discovery: true
  # discovery_prefix: homeassistant

radio:
  # Your router's channel and the width to listen at. `csi-sense radio scan` finds it.
  # channel: 36/80

traffic:
  # A mains-powered Wi-Fi device that stays put. Pinging it makes the router send steady packets.
  # Or the word broadcast, which needs no device but takes more airtime.
  # target: 192.168.1.50

  # Packets a second, 1 to 1000.
  # rate_hz: 100

history:
  # Days to keep what the sensor reported, and its clips. With none, nothing is kept and what there is goes.
  # keep_days: 30

  # The most that it may take on the disk, in megabytes.
  # budget_mb: 400

dashboard:
  # 0.0.0.0:8550 lets in phones on your network that have the link. `csi-sense dashboard` prints it.
  # listen: 127.0.0.1:8550

# For several radios or rooms, in place of `interface` and `listen`. `csi-sense room add NAME` writes these.
# receivers:
#   pi: {interface: wlan0}
#   shelf: {serial: /dev/ttyUSB0, baud: 921600}
#   attic: {listen: "0.0.0.0:5005", from: 192.168.1.60}
# rooms:
#   hall: {links: [pi/3c:a6:2f:01:02:03]}
#   kitchen: {links: [shelf, attic], sensitivity: 0.6}
