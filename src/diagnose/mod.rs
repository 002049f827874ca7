//! What looks wrong about a run, how two runs differ, which recipe does best, and how a tensor was
//! made. These are pure functions, which `session` calls.

mod across;
mod comparison;
mod explain;
mod input;
mod label_order;
pub mod layers;
mod ranking;
pub mod scores;
mod single;
mod totals;

pub use self::across::{SamenessCheck, batch_limit};
pub use self::comparison::{Comparison, Side};
pub use self::explain::{
    Difference, Explanation, FinalBox, Intent, Match, explain_boxes, explain_input, explain_output,
    explain_saved_picture, output_distance, unlikeness,
};
pub use self::input::{contradictions, input_findings, transparency};
pub use self::label_order::{label_order, labels_unrelated};
pub use self::ranking::{Merit, Record, Scoring, Standing};
pub use self::single::{add_output_findings, ignored_size};
pub use self::totals::ComparisonTotals;
