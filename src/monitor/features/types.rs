//! Notices that a field's values have changed their type, or are numbers written as text.

use crate::assembly::Value;
use crate::monitor::Severity;
use crate::monitor::policy::FieldPolicy;

/// Of the types, by the numbers below.
const NAMES: [&str; 4] = ["numbers", "true or false", "text", "numbers written as text"];
const NUMBERS: usize = 0;
const FLAGS: usize = 1;
const WORDS: usize = 2;
const NUMBERS_AS_TEXT: usize = 3;

#[derive(Default)]
pub(crate) struct Types {
    pub(crate) today: [u32; NAMES.len()],
    /// Whether any text has had a fraction, which no code has.
    pub(crate) has_fractions: bool,
    pub(crate) usual: Option<usize>,
    /// Days running on which the type has been another.
    pub(crate) odd_days: u32,
}

impl Types {
    pub(super) fn see(&mut self, value: Value) {
        let kind = match value {
            Value::Missing => return,
            Value::Number(_) => NUMBERS,
            Value::Flag(_) => FLAGS,
            Value::Text(text) if is_a_number(text.as_str()) => {
                self.has_fractions |= text.as_str().contains(['.', ',']);
                NUMBERS_AS_TEXT
            }
            Value::Text(_) => WORDS,
        };
        self.today[kind] += 1;
    }

    /// Ends the day, and says what is amiss. The field has had this many different `words`.
    pub(super) fn close_day(&mut self, words: u32, policy: &FieldPolicy) -> Option<(Severity, String)> {
        let today = std::mem::take(&mut self.today);
        let kind = (0..NAMES.len()).filter(|&kind| today[kind] > 0).max_by_key(|&kind| today[kind])?;
        let usual = *self.usual.get_or_insert(kind);
        // One sender among several may have begun to quote its numbers.
        let is_partly_text =
            usual == NUMBERS && today[NUMBERS_AS_TEXT] > today[NUMBERS] / policy.outliers_one_in as u32;
        let kind = if is_partly_text && today[NUMBERS_AS_TEXT] as u64 >= policy.least_outliers {
            NUMBERS_AS_TEXT
        } else {
            kind
        };
        // To a learner, text is text however it is spelled.
        let has_changed = kind != usual && kind.min(usual) < WORDS;
        self.odd_days = if has_changed { self.odd_days + 1 } else { 0 };
        if self.odd_days >= policy.new_type_days && today[usual] == 0 {
            (self.usual, self.odd_days) = (Some(kind), 0);
        }
        if has_changed {
            return Some((
                Severity::Warning,
                format!("has changed its type from {} to {}", NAMES[usual], NAMES[kind]),
            ));
        }
        // A few whole numbers are codes, and many may be ids.
        let severity = if self.has_fractions { Severity::Warning } else { Severity::Info };
        (kind == NUMBERS_AS_TEXT && words >= policy.most_codes as u32 * 2).then(|| {
            (severity, format!("has {}, so its level is not watched; write them without quotes", NAMES[kind]))
        })
    }
}

/// With a decimal point or comma, and perhaps a short unit such as `°C`.
fn is_a_number(text: &str) -> bool {
    const MOST_UNIT_CHARS: usize = 3;
    let number = text.trim_start().trim_start_matches(['-', '+']);
    let unit = number.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.' || c == ',');
    number.starts_with(|c: char| c.is_ascii_digit())
        && number[..number.len() - unit.len()].matches(['.', ',']).count() <= 1
        && unit.trim().chars().count() <= MOST_UNIT_CHARS
        && !unit.contains(|c: char| c.is_ascii_digit())
}
