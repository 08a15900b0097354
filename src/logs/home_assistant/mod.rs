//! What only Home Assistant tells: who or what made each change, what each entity is, and when it was down.

mod activity;
mod calls;
mod database;
mod recorder;
mod registry;

pub(super) use self::activity::ActivityColumns;
pub(crate) use self::database::database_in;
pub(super) use self::database::{is_a_database, is_its_folder};
pub(super) use self::recorder::read as read_recorder;
pub(super) use self::registry::Registry;
use super::household::Household;
use super::readings::Readings;
use crate::assembly::{Name, Time};
use crate::format::{Account, Format};
use crate::monitor::MonitorPolicy;

/// Whether it is still one of Home Assistant's user ids, since no person has that.
pub(crate) fn is_a_user_id(name: Name) -> bool {
    name.as_str().len() == 32 && name.as_str().bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Says what a reader of Home Assistant's log should know.
pub(super) fn add_notes(account: &mut Account, readings: &Readings, household: &Household) {
    let Some([first, last]) = account.period.filter(|_| account.format.is_home_assistants()) else { return };
    let down: i64 = readings.outages.iter().map(|[since, until]| until.unix() - since.unix()).sum();
    if let Some([since, until]) =
        readings.outages.iter().max_by_key(|[since, until]| until.unix() - since.unix())
    {
        let others = match readings.outages.len() {
            1 => String::new(),
            count => format!(", the longest of {count} outages and {} hours in all", down / Time::HOUR),
        };
        account.notes.push(format!(
            "Home Assistant was down from {since:.16} to {until:.16}{others}; an outage is not taken for an absence"
        ));
    }
    if account.format == Format::HomeAssistantActivity {
        let note = "this download misses overrides by dimming, or by a wall switch within five seconds; the database has them";
        account.notes.push(note.to_owned());
    }
    let strangers: u64 =
        household.uses.iter().filter(|(who, _)| who.is_some_and(is_a_user_id)).map(|it| it.1).sum();
    if strangers > 0 {
        account.notes.push(format!(
            "{strangers} of the uses are by users whom no registry names as people; one may be a program with a token"
        ));
    }
    let (days, warm_up) =
        (last.day() - first.day() + 1 - down / Time::DAY, MonitorPolicy::default().shift.warm_up_days);
    if days < 2 * i64::from(warm_up) {
        account.notes.push(format!(
            "most monitors take {warm_up} days to warm up, so a lack of alerts in these {days} shows little; \
             Home Assistant keeps ten days unless `purge_keep_days` says more"
        ));
    }
}
