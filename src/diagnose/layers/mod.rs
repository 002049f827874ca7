//! From the range and error of each tensor in a graph to the node where things go wrong.

mod culprit;
mod keeping;
mod measured;
#[cfg(test)]
mod tests;
mod wording;

pub use self::culprit::{Culprit, Diagnosis, Fault, Limits};
pub use self::keeping::{more_to_keep, out_of_range};
pub use self::measured::{Measured, Trace};
pub use self::wording::{describe_culprit, node_list, quoted};

pub const FLOAT16_MAX: f32 = 65504.0;
/// Below this, float16 has ever fewer digits.
pub const FLOAT16_LEAST_NORMAL: f32 = 6.104e-5;
/// A float16 engine agrees with its ONNX file up to this relative error.
pub const FLOAT16_TOLERANCE: f64 = 0.03;
/// Two float32 models agree up to this one.
pub const FLOAT32_TOLERANCE: f64 = 0.001;
