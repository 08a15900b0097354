//! Who used a real home, and how its automations fared.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_with::{Seq, serde_as};

use crate::assembly::{Name, Time};
use crate::logs::Override;

#[serde_as]
#[derive(Serialize, Deserialize)]
pub(crate) struct Household {
    #[serde_as(as = "Seq<(_, _)>")]
    pub(crate) uses: BTreeMap<Option<Name>, u64>,
    pub(crate) window: Duration,
    pub(crate) automations: BTreeMap<Name, AutomationRecord>,
}

#[serde_as]
#[derive(Serialize, Deserialize)]
pub(crate) struct AutomationRecord {
    #[serde_as(as = "Seq<(_, _)>")]
    pub(crate) days: BTreeMap<i64, ActCounts>,
    pub(crate) hours: [ActCounts; 24],
    pub(crate) how: BTreeMap<Override, u64>,
    #[serde_as(as = "Seq<(_, _)>")]
    pub(crate) by: BTreeMap<Option<Name>, u64>,
    pub(crate) last_overridden: Option<Time>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ActCounts {
    pub(crate) acts: u64,
    pub(crate) overridden: u64,
}
