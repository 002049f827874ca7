//! Device buffers that are too small for their tensors, or a multiple of what those need.

use super::{RecordedModel, Run, Seen};
use crate::diagnose::Difference;
use crate::util::text;

/// PyTorch's allocator takes memory in blocks of these sizes, which say nothing of its tensors.
const POOL_BLOCKS: [usize; 2] = [2 << 20, 20 << 20];

pub fn differences(model: &RecordedModel, run: &Run) -> Vec<Difference> {
    let tensors = run.inputs.iter().chain(run.outputs.iter().flatten());
    tensors
        .filter_map(|seen| check(model, run, seen))
        .map(|message| Difference::new("buffer", message))
        .collect()
}

fn check(model: &RecordedModel, run: &Run, seen: &Seen) -> Option<String> {
    let buffer = seen.buffer?;
    let shape = seen.known_shape()?;
    let port = model.port(&seen.name)?;
    let need = port.format.padded_len(&shape).saturating_mul(seen.dtype.size());
    let [has, needs] = [buffer.bytes, need].map(text::grouped);
    let start = format!("The buffer of \"{}\" has {has} bytes", seen.name);
    let tensor = format!("{} {}", seen.dtype, text::shape(&shape));
    if buffer.bytes < need {
        let cause = if buffer.bytes * seen.dtype.size() == need {
            " Its elements were counted for bytes."
        } else {
            ""
        };
        return Some(format!(
            "{start}, but {tensor} needs {needs}, so the engine goes past its end.{cause}"
        ));
    }

    let times = buffer
        .bytes
        .checked_div(need)
        .filter(|&times| times > 1 && times * need == buffer.bytes)?;
    let is_dynamic = port.shape.contains(&-1);
    if !buffer.is_whole
        || POOL_BLOCKS.contains(&buffer.bytes)
        || is_dynamic && may_be_for_a_profile(model, run, times)
    {
        return None;
    }
    let batch = shape.first().copied().unwrap_or(1);
    let cause = if times == batch {
        format!(
            "The shape holds the batch of {batch} already, so it was counted twice. Every item \
             lies in the first {needs} bytes, {} apart.",
            text::grouped(need / batch)
        )
    } else {
        let limit =
            if port.shape.first() == Some(&-1) { "this run's batch" } else { "the engine's limit" };
        format!(
            "It uses only the first {needs}, since {limit} is {batch}. More pictures need more \
             runs."
        )
    };
    Some(format!("{start}, {times} times what {tensor} needs. {cause}"))
}

/// A buffer may rightly be made once, for a profile's largest shapes.
fn may_be_for_a_profile(model: &RecordedModel, run: &Run, times: usize) -> bool {
    let volume =
        |shape: &[usize]| shape.iter().fold(1, |all: usize, &size| all.saturating_mul(size));
    model.profiles.iter().any(|profile| {
        run.inputs.iter().any(|input| {
            let shapes = profile.get(&input.name).zip(input.known_shape());
            shapes.is_some_and(|(range, own)| {
                volume(&own).saturating_mul(times) <= volume(&range.max)
            })
        })
    })
}
