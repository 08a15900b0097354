# No `default_config`, so nothing is discovered and nothing is sent anywhere.
recorder:
  auto_purge: false

light:
  - platform: group
    name: Downstairs
    unique_id: downstairs
    entities: [light.hue_1, light.hue_2, light.bedroom_spot]

scene:
  - id: film
    name: Film
    entities:
      light.hue_2: "on"
      light.hue_3: "on"

script:
  breakfast:
    sequence:
      - action: switch.turn_on
        target: {entity_id: switch.plug_1}

automation:
  - id: dusk
    alias: Dusk
    triggers: {trigger: state, entity_id: binary_sensor.dark, to: "on"}
    actions: {action: light.turn_on, target: {entity_id: light.hue_1}}
  # One context covers both the switching on and, much later, the switching off.
  - id: kitchen_motion
    alias: Kitchen motion
    triggers: {trigger: state, entity_id: binary_sensor.aqara_1, to: "on"}
    actions:
      - {action: light.turn_on, target: {entity_id: light.bedroom_spot}}
      - wait_for_trigger: {trigger: state, entity_id: binary_sensor.aqara_1, to: "off"}
      - {action: light.turn_off, target: {entity_id: light.bedroom_spot}}
  # A person sets this off, so the Activity download gives its act that person's id.
  - id: hood
    alias: Hood
    triggers: {trigger: state, entity_id: light.hue_4, to: "on"}
    actions: {action: switch.turn_on, target: {entity_id: switch.plug_2}}
  # The speaker falls silent by itself, which is nobody's correction.
  - id: chime
    alias: Chime
    triggers: {trigger: state, entity_id: binary_sensor.motion_door, to: "on"}
    actions: {action: media_player.media_play, target: {entity_id: media_player.speaker}}
