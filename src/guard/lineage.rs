//! Which device replaced which, so that a limit on one holds for every later device in its line.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::assembly::{Component, Name};

pub(crate) const MAX_REPLACEMENTS: usize = 100_000;

#[derive(Default)]
pub(crate) struct Lineage {
    /// Each heir with the device that it replaced. Nothing is taken back when one is declared again.
    replacements: IndexSet<(Name, Name), FxBuildHasher>,
    /// The heirs of each device. This map and the next are keyed by [`Name::match_key`].
    heirs: FxHashMap<u64, Vec<Name>>,
    /// The terms of limits that each device inherits, so that no cycle has to walk a line.
    inherited_terms: FxHashMap<u64, Vec<u64>>,
}

impl Lineage {
    /// Each heir, with the device that it replaced.
    pub(crate) fn replacements(&self) -> impl Iterator<Item = (Name, Name)> {
        self.replacements.iter().copied()
    }

    pub(crate) fn add(&mut self, heir: Name, old: Name) {
        if self.is_full() || !self.replacements.insert((heir, old)) {
            return;
        }
        self.heirs.entry(old.match_key()).or_default().push(heir);
        for term_key in self.inherited_terms.get(&old.match_key()).cloned().unwrap_or_default() {
            self.propagate_term(term_key, heir);
        }
    }

    /// Follows the lines of these terms, and of no others.
    pub(super) fn follow(&mut self, terms: impl Iterator<Item = Name>) {
        self.inherited_terms.clear();
        for term in terms {
            self.propagate_term(term.match_key(), term);
        }
    }

    /// Whether `device` is in the line of `term`. Once the record is full, any replacement may be.
    pub(super) fn inherits(&self, device: &Component, term: Name) -> bool {
        let terms = self.inherited_terms.get(&device.name.match_key());
        device.declaration.replaces.is_some() && self.is_full()
            || terms.is_some_and(|terms| terms.contains(&term.match_key()))
    }

    fn is_full(&self) -> bool {
        self.replacements.len() >= MAX_REPLACEMENTS
    }

    /// Makes `device` and all its successors inherit the term with this key.
    fn propagate_term(&mut self, term_key: u64, device: Name) {
        let mut devices = vec![device];
        while let Some(device) = devices.pop() {
            let terms = self.inherited_terms.entry(device.match_key()).or_default();
            if !terms.contains(&term_key) {
                terms.push(term_key);
                devices.extend(self.heirs.get(&device.match_key()).into_iter().flatten());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn device(name: &str, replaces: Option<&str>) -> Component {
        let mut device = Component::new(name, &[], &[]);
        device.declaration.replaces = replaces.map(Name::new);
        device
    }

    #[test]
    fn a_line_is_followed_in_whatever_order_it_is_told_and_round_a_loop() {
        let mut lineage = Lineage::default();
        lineage.add("d".into(), "c".into());
        lineage.follow([Name::new("b")].into_iter());
        for (heir, old) in [("c", "b"), ("b", "a"), ("c", "d")] {
            lineage.add(heir.into(), old.into());
        }
        assert_eq!(
            ["a", "b", "c", "d"].map(|it| lineage.inherits(&device(it, None), "b".into())),
            [false, true, true, true]
        );
    }

    #[test]
    fn once_it_is_full_any_replacement_may_be_in_any_line() {
        let mut lineage = Lineage::default();
        let names: Vec<Name> = (0..400).map(|at| Name::new(&at.to_string())).collect();
        let (stranger, heir) = (device("stranger", None), device("heir", Some("unknown")));
        assert!(!lineage.inherits(&heir, "heater".into()));
        for at in 0..MAX_REPLACEMENTS + 1 {
            lineage.add(names[at / 400], names[at % 400]);
        }
        assert!(lineage.inherits(&heir, "heater".into()) && !lineage.inherits(&stranger, "heater".into()));
        assert_eq!(lineage.replacements().count(), MAX_REPLACEMENTS);
    }
}
