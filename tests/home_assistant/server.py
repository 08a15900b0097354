"""Starts a real Home Assistant in this process, on loopback, with only what the flat needs."""

import socket

from homeassistant import auth, bootstrap, config_entries, core, loader
from homeassistant.config import async_hass_config_yaml
from homeassistant.core_config import async_process_ha_core_config
from homeassistant.helpers import area_registry, device_registry, entity_registry, recorder
from homeassistant.setup import async_setup_component

COMPONENTS = ["http", "recorder", "logbook", "person", "light", "flat", "scene", "script", "automation"]
ROOMS = {
    "Stue": ["Ceiling", "Lamp", "Shelf", "Television", "Speaker"],
    "Kjøkken": ["Spot", "Hob light", "Kettle", "Hood", "Motion sensor"],
}


async def start(folder):
    hass = core.HomeAssistant(str(folder))
    hass.config.skip_pip = True
    loader.async_setup(hass)
    config = await async_hass_config_yaml(hass)
    with socket.create_server(("127.0.0.1", 0)) as spare:
        config["http"] = {"server_host": ["127.0.0.1"], "server_port": spare.getsockname()[1]}
    hass.config_entries = config_entries.ConfigEntries(hass, config)
    await bootstrap.async_load_base_functionality(hass)
    await async_setup_component(hass, "homeassistant", config)
    hass.auth = await auth.auth_manager_from_config(hass, [], [])
    await async_process_ha_core_config(hass, {})
    recorder.async_initialize_recorder(hass)
    for component in COMPONENTS:
        assert await async_setup_component(hass, component, config), component
    assert hass.http.server_host == ["127.0.0.1"]
    await hass.async_start()
    if not hass.config_entries.async_entries("flat"):
        await move_in(hass)
    await hass.async_block_till_done()
    return hass


async def move_in(hass):
    """What its owner would do in the settings."""
    from homeassistant.components.person import async_create_person

    await hass.config.async_update(time_zone="Europe/Oslo")
    await hass.config_entries.flow.async_init("flat", context={"source": "user"})
    await hass.async_block_till_done()
    for name in ["Ana", "Ben"]:
        user = await hass.auth.async_create_user(name, group_ids=["system-admin"])
        await async_create_person(hass, name, user_id=user.id)
    areas, devices, entities = (it.async_get(hass) for it in (area_registry, device_registry, entity_registry))
    for room, names in ROOMS.items():
        area = areas.async_create(room)
        for device in list(devices.devices):
            if device.name in names:
                devices.async_update_device(device.id, area_id=area.id)
    areas.async_update("stue", temperature_entity_id="sensor.s2")
    entities.async_update_entity("scene.film", area_id="stue")
    entities.async_update_entity("script.breakfast", area_id="kjokken")
