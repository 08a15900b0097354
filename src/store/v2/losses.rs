//! Where a learner has lost.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_with::{Seq, serde_as};

use crate::assembly::{Aspect, Name};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct LossLog {
    pub(crate) recent: Losses,
    pub(crate) last_block: Losses,
    pub(crate) earlier: Losses,
    pub(crate) open: BTreeMap<u64, Losses>,
    pub(crate) resolved: BTreeMap<u64, Losses>,
}

#[serde_as]
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Losses {
    pub(crate) all: Loss,
    #[serde_as(as = "Seq<(_, _)>")]
    pub(crate) places: BTreeMap<(Aspect, Name), Loss>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Loss {
    pub(crate) cycles: f64,
    pub(crate) lost: f64,
    pub(crate) unavoidable: f64,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Setting {
    pub(crate) room: Option<Name>,
    pub(crate) resident: Option<Name>,
    pub(crate) part_of_the_day: Option<Name>,
}
