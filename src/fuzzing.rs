//! Each parser that was written here, as a function of any bytes. None may panic.
//!
//! `fuzz/` runs them under libFuzzer, and the test below on seeded changes to real files.

use crate::import::Imported;
use crate::model::{self, EngineHeader, ModelSource};
use crate::postprocess::{Hints, Labels};
use crate::preprocess::Recipe;
use crate::session::{Choices, Document, Preprocessor};
use crate::util::files;

pub fn engine_header(bytes: &[u8]) {
    let Some(header) = EngineHeader::parse(bytes) else { return };
    if let Ok(engine) = header.engine_in(bytes, &ModelSource::File("engine".into())) {
        assert!(engine[1..].starts_with(b"trt"));
    }
    use_model(&header.info());
}

pub fn onnx(bytes: &[u8]) {
    if let Some(Ok(info)) = model::describe_onnx(bytes.to_vec()) {
        use_model(&info);
    }
    _ = model::for_builtin_backend(bytes);
}

fn use_model(info: &model::ModelInfo) {
    _ = (
        Preprocessor::new(info, &Choices::default()),
        Hints::new(info, &Recipe::default(), &Labels::default()),
    );
    _ = (model::BuildPlan::new(info, &[], false), crate::import::recipe_in_metadata(info));
    for tensor in info.inputs.iter().chain(&info.outputs) {
        _ = tensor.bytes();
    }
}

pub fn labels(bytes: &[u8]) {
    match files::decoded(bytes).map(|text| Labels::parse(&text, String::new())) {
        Some(Ok(labels)) => assert!(labels.get(labels.count() - 1).is_some()),
        Some(Err(why)) => assert!(!why.is_empty()),
        None => {}
    }
}

pub fn configs(bytes: &[u8]) {
    if let Some(Ok(imported)) = files::decoded(bytes).map(|text| Imported::parse(&text)) {
        assert_eq!(imported.edits.check(), Ok(()));
    }
}

/// What is read must be written so that it reads again.
pub fn session(bytes: &[u8]) {
    if let Some(Ok(document)) = files::decoded(bytes).map(|text| Document::parse(&text)) {
        let text = document.to_toml().expect("it came from TOML");
        assert!(Document::parse(&text).is_ok(), "{text}");
    }
}

pub fn protocol(bytes: &[u8]) {
    crate::worker::read_frames(bytes);
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use proptest::prelude::*;
    use proptest::sample::Index;

    use super::*;

    type Target = fn(&[u8]);

    const TARGETS: [(&str, Target); 6] = [
        ("engine_header", engine_header),
        ("onnx", onnx),
        ("labels", labels),
        ("configs", configs),
        ("session", session),
        ("protocol", protocol),
    ];

    proptest! {
        #![proptest_config(crate::util::seeded())]

        #[test]
        fn no_damaged_file_makes_a_parser_panic(changes in prop::collection::vec(any::<(Index, Index, u8)>(), 0..4)) {
            for (name, target) in TARGETS {
                let seeds = files::list_folder(&Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz/seeds").join(name)).unwrap();
                prop_assert!(!seeds.is_empty());
                for seed in seeds {
                    let mut bytes = std::fs::read(seed).unwrap();
                    for (at, from, byte) in &changes {
                        let [at, from] = [at, from].map(|index| index.index(bytes.len()));
                        match byte % 4 {
                            0 => bytes[at] = *byte,
                            1 => bytes[at] = bytes[from],
                            2 => bytes.insert(at, bytes[from]),
                            _ => bytes.truncate(at + 1),
                        }
                    }
                    target(&bytes);
                }
            }
        }
    }
}
