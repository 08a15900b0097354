//! Names are interned for the life of the process, so each home has a budget of new ones.

use rustc_hash::FxHashMap;

use crate::assembly::{Allowance, Spending};

/// How many new names a home may bring before its new words are taken as missing, and before any name is refused.
/// Nothing that other homes do changes these.
const MAX_WORDS: u64 = 100_000;
const MAX_NAMES: u64 = 1_000_000;

#[derive(Default)]
pub(crate) struct NameBudgets {
    /// By home. `None` is for the lines that name no home.
    spent: FxHashMap<Option<u64>, u64>,
    most_spent: u64,
}

impl NameBudgets {
    /// Does some `reading` of a home's input. Finding the `home` may be dear, so that is asked for only when it matters.
    pub(crate) fn spend<T>(
        &mut self,
        home: impl Fn() -> Option<u64>,
        reading: impl FnOnce() -> T,
    ) -> (T, Spending) {
        let owner = (self.most_spent >= MAX_WORDS).then(&home);
        let allowance = match owner.and_then(|owner| self.spent.get(&owner)) {
            Some(&spent) if spent >= MAX_NAMES => Allowance::Nothing,
            Some(&spent) if spent >= MAX_WORDS => Allowance::NoWords,
            _ => Allowance::Any,
        };
        let (read, spending) = allowance.spend(reading);
        if spending.names > 0 {
            let spent = self.spent.entry(owner.unwrap_or_else(home)).or_default();
            *spent += spending.names;
            self.most_spent = self.most_spent.max(*spent);
        }
        (read, spending)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assembly::Name;

    #[test]
    fn a_budget_does_not_depend_on_what_other_homes_have_spent() {
        let spent = (1..=100).map(|home| (Some(home), MAX_NAMES)).collect();
        let mut budgets = NameBudgets { spent, most_spent: MAX_NAMES };
        let mut count_accepted = |home| {
            let parse =
                |index| budgets.spend(|| Some(home), || Name::parse(&format!("budget {home} {index}"))).0;
            (0..2_000).map(parse).filter(Result::is_ok).count()
        };
        assert_eq!([count_accepted(1), count_accepted(101)], [0, 2_000]);
    }
}
