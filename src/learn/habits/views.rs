//! The ways of looking at a situation. Each *view* sees one thing, such as the room or the last use.

use std::ops::Range;

use crate::assembly::{Time, mix};

/// Everyone in the home, in any context.
pub(super) const HOUSEHOLD: usize = 0;
/// This resident in any context. All later views are of this resident too.
pub(super) const RESIDENT: usize = 1;
/// One context field each.
pub(super) const FIELDS: Range<usize> = 2..10;
pub(super) const PART_OF_DAY: usize = 10;
pub(super) const KIND_OF_DAY: usize = 11;
pub(super) const PAUSE: usize = 12;
pub(super) const LAST_USE: usize = 13;
/// The views of one thing each. The most telling of them are also looked at together.
pub(super) const CUES: Range<usize> = 2..14;
/// What is being chosen for another service.
pub(super) const PARTNERS: Range<usize> = 14..17;
/// Exactly these components present. From here on the views are *narrow*: each holds the exceptions to a wider one.
pub(super) const SCENE: usize = 17;
/// The views that are put together afresh for each question.
pub(super) const COMBINED: Range<usize> = 18..22;
pub(super) const TWO_CUES: usize = 18;
pub(super) const THREE_CUES: usize = 19;
pub(super) const CUE_AND_PARTNER: usize = 20;
/// The most telling cue, if it is a number or the time: its exact value, or a narrower band.
pub(super) const CUE_CLOSELY: usize = 21;
pub(super) const TWO_HOURS: usize = 22;
pub(super) const TWO_HOURS_AND_DAY: usize = 23;
pub(super) const LAST_USE_AND_PAUSE: usize = 24;
pub(super) const LAST_TWO_USES: usize = 25;
pub(super) const LAST_TWO_AND_PAUSE: usize = 26;
pub(super) const LAST_THREE_USES: usize = 27;

pub(super) const VIEWS: usize = 28;

/// A hash of what each view sees, or 0 if it has nothing to see.
pub(super) type Sights = [u64; VIEWS];

/// The view that `view` falls back on while it has seen little. It always comes earlier.
#[inline(always)]
pub(super) fn wider(view: usize, cue: usize) -> usize {
    match view {
        HOUSEHOLD | RESIDENT => HOUSEHOLD,
        _ if view < SCENE => RESIDENT,
        THREE_CUES => TWO_CUES,
        TWO_HOURS => PART_OF_DAY,
        TWO_HOURS_AND_DAY => TWO_HOURS,
        LAST_USE_AND_PAUSE | LAST_TWO_USES => LAST_USE,
        LAST_TWO_AND_PAUSE | LAST_THREE_USES => LAST_TWO_USES,
        _ => cue,
    }
}

pub(super) fn watch_the_clock(sights: &mut Sights, time: Option<Time>) {
    let [part, kind, hours] = time.map_or([0; 3], |time| {
        [mix(1, time.part() as u64), mix(2, time.is_weekend().into()), mix(3, time.hour() as u64 / 2)]
    });
    (sights[PART_OF_DAY], sights[KIND_OF_DAY]) = (part, kind);
    (sights[TWO_HOURS], sights[TWO_HOURS_AND_DAY]) = (hours, both(hours, kind));
}

/// What two views see together, if each sees something.
#[inline]
pub(super) fn both(first: u64, second: u64) -> u64 {
    if first != 0 && second != 0 { first ^ second } else { 0 }
}

/// The hash of one value of one view, such as "Ana, in the kitchen", or 0 if the view has nothing to see.
#[inline]
pub(super) fn cell(user: u64, view: usize, sight: u64) -> u32 {
    let whose = if view == HOUSEHOLD { 0 } else { user.rotate_left(29) };
    if sight == 0 { 0 } else { ((sight ^ whose).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32 | 1 }
}
