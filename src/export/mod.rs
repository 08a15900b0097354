//! Pure views of results: Prometheus metrics, JSON, JUnit XML, Markdown and text.

pub(crate) mod benchmark;
mod comparison;
mod drills;
mod engagement;
mod household;
pub(crate) mod html;
pub(crate) mod json;
mod junit;
pub(crate) mod losses;
mod markdown;
mod metrics;
mod next_steps;
mod openmetrics;
pub(crate) mod quality;
mod replay;
mod standing;
pub(crate) mod text;

pub(crate) use comparison::comparison;
pub(crate) use drills::{drills_json, drills_text};
pub(crate) use junit::junit;
pub(crate) use markdown::markdown;
pub(crate) use metrics::metrics;
pub(crate) use openmetrics::openmetrics;
