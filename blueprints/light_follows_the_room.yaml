blueprint:
  name: Light follows the room
  description: >-
    On with motion, and off once csi-sense knows the room to be clear.
    A sensor that is unavailable or unsure leaves the light as it is.
  domain: automation
  homeassistant:
    min_version: 2024.10.0
  input:
    motion:
      name: Motion
      selector:
        entity:
          filter: {domain: binary_sensor, device_class: motion}
    occupancy:
      name: Occupancy
      selector:
        entity:
          filter: {domain: binary_sensor, device_class: occupancy}
    light:
      name: Light
      selector:
        target:
          entity: {domain: light}
    wait_s:
      name: Wait
      description: How long the room must be clear, on top of the sensor's own occupancy hold.
      default: 120
      selector:
        number: {min: 0, max: 3600, unit_of_measurement: s, mode: box}
    only_if:
      name: Turn on only if
      description: Such as after sunset.
      default: []
      selector:
        condition:

mode: queued
triggers:
  - trigger: state
    entity_id: !input motion
    to: "on"
    id: arrived
  - trigger: state
    entity_id: !input occupancy
    to: "off"
    for:
      seconds: !input wait_s
actions:
  - if:
      - condition: trigger
        id: arrived
    then:
      - condition: and
        conditions: !input only_if
      - action: light.turn_on
        target: !input light
    else:
      - action: light.turn_off
        target: !input light
