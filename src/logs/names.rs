//! The parts that a device's name is made of.

/// The letter or two for a sensor's type, before its number, as CASAS names them. Empty, for any other name.
pub(super) fn casas_code(name: &str) -> String {
    let letters = name.trim_end_matches(|c: char| c.is_ascii_digit());
    if name.len() >= letters.len() + 2 { letters.to_uppercase() } else { String::new() }
}

/// The words of a name in lower case, be it written `living_room_lamp` or `LivingRoomLamp`.
pub(super) fn words_in(name: &str) -> Vec<String> {
    heck::ToSnakeCase::to_snake_case(name).split('_').map(str::to_owned).collect()
}
