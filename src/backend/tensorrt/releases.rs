//! The tables of slots and enumerators as text, for the recorder, which is built apart from them.

use super::safe::{DATA_TYPES, FORMATS};
use super::sys::Abi;
use super::sys::tables::{context, engine, misc, runtime, select};
use crate::util::choice::Choice;
use crate::util::text;

/// A line of `LIBRARY MAJOR.MINOR.PATCH NAME=VALUE …` for each release that changes anything.
pub fn releases() -> String {
    let mut lines = Vec::from_iter(
        Abi::all_checked().map(|(product, abi)| (product, abi.version, values(abi))),
    );
    lines.dedup_by(|next, last| (next.0, next.1.major, &next.2) == (last.0, last.1.major, &last.2));
    text::joined(
        lines
            .iter()
            .map(|(product, version, values)| format!("{} {version} {values}", product.label())),
        "\n",
    )
}

fn values(abi: Abi) -> String {
    let slots = [
        ("deserialize", abi.slot(&runtime::DESERIALIZE).or(abi.slot(&runtime::DESERIALIZE_V8))),
        ("deserialize-stream", abi.slot(&runtime::DESERIALIZE_STREAM)),
        ("deserialize-stream-v2", abi.slot(&runtime::DESERIALIZE_STREAM_V2)),
        ("load-runtime", abi.slot(&runtime::LOAD_RUNTIME)),
        (
            "create-context",
            abi.slot(&engine::CREATE_CONTEXT).or(abi.slot(&engine::CREATE_CONTEXT_V8)),
        ),
        ("create-bare-context", abi.slot(&engine::CREATE_BARE_CONTEXT)),
        ("create-configured-context", abi.slot(&engine::CREATE_CONTEXT_WITH)),
        ("tensor-count", abi.slot(&engine::TENSOR_COUNT)),
        ("tensor-name", abi.slot(&engine::TENSOR_NAME)),
        ("tensor-mode", abi.slot(&engine::TENSOR_MODE)),
        ("tensor-type", abi.slot(&engine::TENSOR_TYPE)),
        ("tensor-format", abi.slot(&engine::TENSOR_FORMAT)),
        ("tensor-location", abi.slot(&engine::TENSOR_LOCATION)),
        ("is-shape-tensor", abi.slot(&engine::IS_SHAPE_TENSOR)),
        ("vector-axis", abi.slot(&engine::VECTOR_AXIS)),
        ("vector-lanes", abi.slot(&engine::VECTOR_LANES)),
        ("binding-index", abi.slot(&engine::BINDING_INDEX_V8)),
        ("engine-shape", abi.slot(&engine::TENSOR_SHAPE)),
        ("profile-count", abi.slot(&engine::PROFILE_COUNT)),
        ("profile-shape", abi.slot(&engine::PROFILE_SHAPE)),
        ("profile", abi.slot(&context::PROFILE)),
        ("context-shape", abi.slot(&context::TENSOR_SHAPE)),
        ("address", abi.slot(&context::ADDRESS)),
        ("enqueue-v3", abi.slot(&context::ENQUEUE)),
        ("enqueue-v2", abi.slot(&context::ENQUEUE_V2)),
        ("execute-v2", abi.slot(&context::EXECUTE_V2)),
    ];
    let numbers = [
        ("input", misc::INPUT),
        ("on-host", misc::ON_HOST),
        ("min", select::MIN),
        ("opt", select::OPT),
        ("max", select::MAX),
    ];

    let slots = slots.map(|(name, slot)| Some(format!("{name}={}", slot?)));
    let numbers = numbers.map(|(name, number)| Some(format!("{name}={}", abi.number(number)?)));
    let types = DATA_TYPES.map(|(number, dtype)| {
        Some(format!("type-{}={dtype}:{}", abi.number(number)?, dtype.size()))
    });
    let formats =
        FORMATS.map(|(number, format)| Some(format!("format-{}={format}", abi.number(number)?)));
    text::joined([&slots[..], &numbers, &types, &formats].concat().into_iter().flatten(), " ")
}
