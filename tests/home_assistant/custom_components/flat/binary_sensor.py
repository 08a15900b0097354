from . import platform

async_setup_entry = platform("binary_sensor")
