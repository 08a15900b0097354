//! What a trace has declared, and what has been read of it or of a log, as it is stored.

use super::{Storable, as_they_are, field_by_field};
use crate::assembly::LiftedLimits;
use crate::format::{
    Account, Answerable, Components, EarlyAnswer, Expectation, FeedbackWord, Format, HomeLedger, Ledger,
    LimitAudit, LinkSpec, Redeclaration, Said, Scope, Skipped,
};
use crate::logs::{ActCounts, AutomationRecord, Household};
use crate::store::{v1, v2};

as_they_are!(Format, Expectation, FeedbackWord, LinkSpec);

field_by_field!(Said => v2::Said { feedback, ideal, reward, probability });
field_by_field!(Account => v1::Account { format, period, rows, cycles, context_rows, reordered, devices, rooms, question, skipped, notes });
field_by_field!(Skipped => v1::Skipped { count, line, example });
field_by_field!(Household => v2::Household { uses, window, automations });
field_by_field!(AutomationRecord => v2::AutomationRecord { days, hours, how, by, last_overridden });
field_by_field!(ActCounts => v2::ActCounts { acts, overridden });
field_by_field!(LimitAudit => v2::LimitAudit { label_counts, reporting_homes, redeclarations, unreported_lifts } without revision);
field_by_field!(Redeclaration => v2::Redeclaration { subject, is_user, old_groups, new_groups });
field_by_field!(LiftedLimits => v2::LiftedLimits { subject, detail });
field_by_field!(HomeLedger => v2::HomeLedger { own, heard, heard_replacements, known_fleet_users, cycles, answerable, answered, early, identities } without resolved_revision, has_unsaved_declarations);
field_by_field!(Answerable => v2::Answerable { id, scene, has_served, answered_at });
field_by_field!(EarlyAnswer => v2::EarlyAnswer { id, time, cycles, said });

pub(crate) fn store_declarations(ledger: &Ledger) -> v2::Declarations {
    v2::Declarations {
        shared: ledger.shared.store(),
        serial: ledger.serial,
        deployment: ledger.deployment.store(),
    }
}

pub(crate) fn restore_declarations(ledger: &mut Ledger, stored: v2::Declarations) {
    let v2::Declarations { shared, serial, deployment } = stored;
    ledger.shared = Storable::restore(shared);
    ledger.serial = serial;
    ledger.deployment = Storable::restore(deployment);
}

impl Storable for Scope {
    type Stored = v2::Scope;

    fn store(&self) -> Self::Stored {
        v2::Scope {
            components: self.components.store(),
            users: self.users.store(),
            limits: self.limits.clone().map(|limits| (0, limits)),
            replacements: self.replacements.store(),
        }
    }

    fn restore(v2::Scope { components, users, limits, replacements }: Self::Stored) -> Self {
        let mut scope = Self {
            components: Storable::restore(components),
            users: Storable::restore(users),
            limits: limits.map(|(_, limits)| limits),
            replacements: Storable::restore(replacements),
            vocabulary: Default::default(),
        };
        scope.index_labels();
        scope
    }
}

impl Storable for Components {
    type Stored = v2::Components;

    fn store(&self) -> Self::Stored {
        v2::Components { declared: self.iter().cloned().collect(), retired: self.retired.store() }
    }

    fn restore(v2::Components { declared, retired }: Self::Stored) -> Self {
        let mut components = Self::default();
        components.retired = retired.into();
        for component in declared {
            components.declare(component);
        }
        components
    }
}
