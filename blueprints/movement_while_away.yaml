blueprint:
  name: Tell me if something moves while I am away
  description: >-
    A message when csi-sense sees lasting motion and nobody is home.
    Pets and robot vacuums move too, and it is no burglar alarm.
  domain: automation
  homeassistant:
    min_version: 2024.10.0
  input:
    motion:
      name: Motion
      selector:
        entity:
          multiple: true
          filter: {domain: binary_sensor, device_class: motion}
    people:
      name: People
      description: Everybody who lives here. A person whose place is not known does not count as away.
      selector:
        entity:
          multiple: true
          filter: {domain: [person, device_tracker]}
    lasts_s:
      name: Motion lasts
      description: Keep it above the sensor's motion off delay, so that a single blip says nothing.
      default: 6
      selector:
        number: {min: 0, max: 600, unit_of_measurement: s, mode: box}
    quiet_min:
      name: Then keep quiet for
      default: 10
      selector:
        number: {min: 0, max: 1440, unit_of_measurement: min, mode: box}
    tell:
      name: Tell me
      description: "Any actions, such as a notification to your phone. `{{ message }}` is the text."
      default:
        - action: persistent_notification.create
          data:
            message: "{{ message }}"
      selector:
        action:

mode: single
max_exceeded: silent
variables:
  people: !input people
triggers:
  - trigger: state
    entity_id: !input motion
    to: "on"
    for:
      seconds: !input lasts_s
conditions:
  - "{{ people | map('states') | select('in', ['home', 'unknown', 'unavailable']) | list == [] }}"
actions:
  - variables:
      message: "Something moves while you are away: {{ trigger.to_state.name }}."
  - sequence: !input tell
  - delay:
      minutes: !input quiet_min
