"""The devices of a small flat. Their names tell nothing of them, or mislead."""

from homeassistant.components.binary_sensor import BinarySensorEntity
from homeassistant.components.light import ColorMode, LightEntity
from homeassistant.components.media_player import MediaPlayerEntity, MediaPlayerEntityFeature
from homeassistant.components.sensor import SensorEntity
from homeassistant.components.switch import SwitchEntity
from homeassistant.const import EntityCategory

# Each entity's device, and what else it says of itself.
ENTITIES = {
    "light.hue_1": ("Ceiling", {}),
    "light.hue_2": ("Lamp", {}),
    "light.hue_3": ("Shelf", {}),
    "media_player.lg": ("Television", {"device_class": "tv", "available": False}),
    "media_player.speaker": ("Speaker", {"device_class": "speaker"}),
    "sensor.s1": ("Speaker", {"device_class": "temperature", "native_unit_of_measurement": "°C"}),
    "sensor.s2": ("Shelf", {"device_class": "temperature", "native_unit_of_measurement": "°C"}),
    "light.bedroom_spot": ("Spot", {}),
    "light.hue_4": ("Hob light", {}),
    "switch.plug_1": ("Kettle", {"device_class": "outlet"}),
    "switch.plug_1_led": ("Kettle", {"entity_category": EntityCategory.CONFIG}),
    "sensor.s3": ("Kettle", {"device_class": "power", "native_unit_of_measurement": "W"}),
    "switch.plug_2": ("Hood", {}),
    "binary_sensor.aqara_1": ("Motion sensor", {"device_class": "motion"}),
    "binary_sensor.motion_door": ("Door", {"device_class": "door"}),
    "binary_sensor.dark": ("Light sensor", {}),
}
LIVE = {}


class Thing:
    _attr_should_poll = False

    def __init__(self, entity_id, device, facts):
        self.entity_id = self._attr_unique_id = entity_id
        self._attr_device_info = {"identifiers": {("flat", device)}, "name": device}
        for name, value in ({"is_on": False} | facts).items():
            setattr(self, f"_attr_{name}", value)
        LIVE[entity_id] = self

    def report(self, **facts):
        for name, value in facts.items():
            setattr(self, f"_attr_{name}", value)
        self.async_write_ha_state()

    async def async_turn_on(self, **settings):
        self.report(is_on=True, **settings)

    async def async_turn_off(self, **_):
        self.report(is_on=False)


class Light(Thing, LightEntity):
    _attr_color_mode = ColorMode.BRIGHTNESS
    _attr_supported_color_modes = frozenset([ColorMode.BRIGHTNESS])


class Player(Thing, MediaPlayerEntity):
    _attr_state = "idle"
    _attr_supported_features = MediaPlayerEntityFeature.PLAY

    async def async_media_play(self):
        self.report(state="playing")


class Switch(Thing, SwitchEntity):
    pass


class Sensor(Thing, SensorEntity):
    pass


class BinarySensor(Thing, BinarySensorEntity):
    pass


PLATFORMS = {"light": Light, "media_player": Player, "switch": Switch, "sensor": Sensor, "binary_sensor": BinarySensor}


def platform(domain):
    async def set_up(_hass, _entry, add):
        add(PLATFORMS[domain](name, *rest) for name, rest in ENTITIES.items() if name.startswith(f"{domain}."))

    return set_up


async def async_setup_entry(hass, entry):
    await hass.config_entries.async_forward_entry_setups(entry, PLATFORMS)
    return True
