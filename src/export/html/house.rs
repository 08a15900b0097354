//! A home with the roof off. Its rooms keep their places and sizes as people move about.

use maud::{Html, html};

use super::diagram::Diagram;
use crate::assembly::{Link, Name};
use crate::results::Closeup;
use crate::sim::{FloorPlan, RoomPlan};

pub(super) fn house(plan: &FloorPlan, closeup: &Closeup) -> Html {
    let out: Vec<String> = plan.out.iter().map(ToString::to_string).collect();
    html! {
        div.house { div.roof {} div.rooms { @for it in &plan.rooms { (room(it, plan.has_carried_devices, closeup)) } } }
        p.soft { "Lines are the links last served to those in the room." }
        p.soft { "Out: " @if out.is_empty() { "nobody" } @else { (out.join(", ")) } "." }
    }
}

fn room(room: &RoomPlan, has_carried_devices: bool, closeup: &Closeup) -> Html {
    let mut diagram = Diagram::default();
    for (device, is_down) in &room.devices {
        diagram.columns[0].extend((!device.declaration.requires.is_empty()).then_some(device.name));
        diagram.columns[1].extend((!device.declaration.provides.is_empty()).then_some(device.name));
        diagram.down.extend(is_down.then_some(device.name));
    }
    // Phones and watches come and go with their owners, so they share one row that is always there.
    let carried = Name::new("(carried)");
    for column in diagram.columns.iter_mut().filter(|_| has_carried_devices) {
        column.insert(carried);
    }
    let row_of = |name: Name| {
        let is_fixed = room.devices.iter().any(|(device, _)| device.name == name);
        if is_fixed { Some(name) } else { room.carried.contains(&name).then_some(carried) }
    };
    let served = room.residents.iter().filter_map(|(name, _)| closeup.served.get(name));
    for &link in served.flat_map(|assembly| assembly.links()) {
        if let Some((from, to)) = row_of(link.from).zip(row_of(link.to)) {
            diagram.link(Link { from, to, ..link }, "info");
        }
    }
    let doors: Vec<String> = room.doors.iter().map(ToString::to_string).collect();
    html! {
        div.room.lit[!room.residents.is_empty()] {
            h3 { (room.name) }
            div.residents { @for (name, activity) in &room.residents { span.resident { (name) ": " (activity) } } }
            (diagram.draw())
            p.soft { @if !doors.is_empty() { "Doors to " (doors.join(", ")) } }
        }
    }
}
