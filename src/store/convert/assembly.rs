//! The words of the project, as they are stored.

use std::sync::Arc;

use super::{Storable, as_they_are, field_by_field};
use crate::assembly::{
    Assembly, Component, Context, Feedback, Lesson, Moment, Name, Reticence, Scene, Situation, Time, Value,
};
use crate::learn::Settings;
use crate::store::{v1, v2};

as_they_are!(Name, Context, Time, Value, Assembly, Arc<Component>, Settings);

field_by_field!(Moment => v1::Moment { cycle, day, time });
field_by_field!(Reticence => v1::Reticence { accepts, objections, silences, silences_since_accepting });
field_by_field!(Lesson => v2::Lesson { situation, proposal, feedback, rating, probability } without memo);

impl Storable for Situation {
    type Stored = v2::Situation;

    fn store(&self) -> Self::Stored {
        let Self { time, home, user, context, scene } = self;
        v2::Situation {
            time: *time,
            home: home.clone(),
            user: *user,
            context: context.clone(),
            scene: scene.store(),
            withheld: scene.withheld().to_vec(),
        }
    }

    fn restore(v2::Situation { time, home, user, context, scene, withheld }: Self::Stored) -> Self {
        Self { time, home, user, context, scene: Scene::without(&Storable::restore(scene), withheld) }
    }
}

impl Storable for Arc<Scene> {
    type Stored = v2::Scene;

    fn store(&self) -> Self::Stored {
        v2::Scene { place: 0, whole: Some(Arc::clone(self.whole().unwrap_or(self))) }
    }

    fn restore(stored: Self::Stored) -> Self {
        stored.whole.expect("reading a record fills in every scene")
    }
}

impl Storable for Feedback {
    type Stored = v1::Feedback;

    fn store(&self) -> Self::Stored {
        match *self {
            Self::Accept => v1::Feedback::Accept,
            Self::Modify(ref ideal) => v1::Feedback::Modify(ideal.clone()),
            Self::Reject => v1::Feedback::Reject,
            Self::Silence => v1::Feedback::Silence,
            Self::Reward(reward) => v1::Feedback::Reward(reward),
        }
    }

    fn restore(stored: Self::Stored) -> Self {
        match stored {
            v1::Feedback::Accept => Self::Accept,
            v1::Feedback::Modify(ideal) => Self::Modify(ideal),
            v1::Feedback::Reject => Self::Reject,
            v1::Feedback::Silence => Self::Silence,
            v1::Feedback::Reward(reward) => Self::Reward(reward),
        }
    }
}
