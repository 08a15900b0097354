//! Turns working types into stored ones, and back.
//!
//! A working type that gains, loses or renames a field stops compiling here, so no format changes by accident.

mod assembly;
mod guard;
mod ledger;
mod monitors;

use std::collections::{BTreeMap, VecDeque};
use std::hash::{BuildHasher, Hash};

use indexmap::{IndexMap, IndexSet};

pub(crate) use self::guard::{restore_learner, store_learner};
pub(crate) use self::ledger::{restore_declarations, store_declarations};

/// A working type that can be kept on disk.
pub(crate) trait Storable {
    /// What stands for it there, in the newest version.
    type Stored;

    fn store(&self) -> Self::Stored;
    fn restore(stored: Self::Stored) -> Self;
}

/// Makes a struct [`Storable`] as another with the same fields. Those that it goes `without` begin at their defaults.
macro_rules! field_by_field {
    ($working:ty => $stored:ty { $($field:ident),+ } $(without $($rest:ident),+)?) => {
        impl $crate::store::Storable for $working {
            type Stored = $stored;

            fn store(&self) -> $stored {
                type Stored = $stored;
                Stored { $($field: $crate::store::Storable::store(&self.$field)),+ }
            }

            fn restore(stored: $stored) -> Self {
                Self { $($field: $crate::store::Storable::restore(stored.$field),)+ $($($rest: Default::default()),+)? }
            }
        }
    };
}

/// Makes types [`Storable`] as themselves, since their spelling is fixed already.
macro_rules! as_they_are {
    ($($plain:ty),+) => {$(
        impl $crate::store::Storable for $plain {
            type Stored = Self;

            fn store(&self) -> Self {
                Clone::clone(self)
            }

            fn restore(stored: Self) -> Self {
                stored
            }
        }
    )+};
}

use as_they_are;
pub(crate) use field_by_field;

as_they_are!(bool, u8, u16, u32, u64, usize, i64, f32, f64, String);
as_they_are!(std::path::PathBuf, std::time::Duration);

impl<T: Storable> Storable for Option<T> {
    type Stored = Option<T::Stored>;

    fn store(&self) -> Self::Stored {
        self.as_ref().map(T::store)
    }

    fn restore(stored: Self::Stored) -> Self {
        stored.map(T::restore)
    }
}

impl<T: Storable> Storable for Box<T> {
    type Stored = T::Stored;

    fn store(&self) -> Self::Stored {
        T::store(self)
    }

    fn restore(stored: Self::Stored) -> Self {
        Self::new(T::restore(stored))
    }
}

impl<T: Storable, const N: usize> Storable for [T; N] {
    type Stored = [T::Stored; N];

    fn store(&self) -> Self::Stored {
        self.each_ref().map(T::store)
    }

    fn restore(stored: Self::Stored) -> Self {
        stored.map(T::restore)
    }
}

impl<T: Storable> Storable for Vec<T> {
    type Stored = Vec<T::Stored>;

    fn store(&self) -> Self::Stored {
        self.iter().map(T::store).collect()
    }

    fn restore(stored: Self::Stored) -> Self {
        stored.into_iter().map(T::restore).collect()
    }
}

impl<T: Storable> Storable for VecDeque<T> {
    type Stored = Vec<T::Stored>;

    fn store(&self) -> Self::Stored {
        self.iter().map(T::store).collect()
    }

    fn restore(stored: Self::Stored) -> Self {
        stored.into_iter().map(T::restore).collect()
    }
}

impl<A: Storable, B: Storable> Storable for (A, B) {
    type Stored = (A::Stored, B::Stored);

    fn store(&self) -> Self::Stored {
        (self.0.store(), self.1.store())
    }

    fn restore(stored: Self::Stored) -> Self {
        (A::restore(stored.0), B::restore(stored.1))
    }
}

impl<A: Storable, B: Storable, C: Storable> Storable for (A, B, C) {
    type Stored = (A::Stored, B::Stored, C::Stored);

    fn store(&self) -> Self::Stored {
        (self.0.store(), self.1.store(), self.2.store())
    }

    fn restore(stored: Self::Stored) -> Self {
        (A::restore(stored.0), B::restore(stored.1), C::restore(stored.2))
    }
}

impl<K: Copy + Ord, V: Storable> Storable for BTreeMap<K, V> {
    type Stored = BTreeMap<K, V::Stored>;

    // Not collected, since that sorts, and a sort for each type of map is slow to compile.
    fn store(&self) -> Self::Stored {
        let mut stored = BTreeMap::new();
        stored.extend(self.iter().map(|(&key, value)| (key, value.store())));
        stored
    }

    fn restore(stored: Self::Stored) -> Self {
        let mut map = Self::new();
        map.extend(stored.into_iter().map(|(key, value)| (key, V::restore(value))));
        map
    }
}

impl<K: Copy + Eq + Hash, V: Storable, S: BuildHasher + Default> Storable for IndexMap<K, V, S> {
    type Stored = IndexMap<K, V::Stored>;

    fn store(&self) -> Self::Stored {
        self.iter().map(|(&key, value)| (key, value.store())).collect()
    }

    fn restore(stored: Self::Stored) -> Self {
        stored.into_iter().map(|(key, value)| (key, V::restore(value))).collect()
    }
}

impl<T: Copy + Eq + Hash, S: BuildHasher + Default> Storable for IndexSet<T, S> {
    type Stored = Vec<T>;

    fn store(&self) -> Self::Stored {
        self.iter().copied().collect()
    }

    fn restore(stored: Self::Stored) -> Self {
        stored.into_iter().collect()
    }
}
