//! Version 1 of the stored formats. It has been released, so every file that it wrote must read as it did.
//!
//! Nothing here may be renamed, dropped or given another meaning. A later version may add a variant, or a
//! field that is empty when it is left out; each of those says since when.
//!
//! A key that could be worked out again, such as a monitor's strictness, is left out here and passed
//! over in a file. Names, times, links, components, limits, settings and the closed sets of words are
//! not copied: users write them in their own files, so their spelling is fixed already.

mod event;
mod guard;
mod monitors;
mod run;
mod stream;

pub(crate) use self::event::*;
pub(crate) use self::guard::*;
pub(crate) use self::monitors::*;
pub(crate) use self::run::*;
pub(crate) use self::stream::*;
