//! Each parser that was written here, as a function of any bytes. None may panic.
//!
//! `fuzz/` runs them under libFuzzer, and the test below on seeded changes to real files.

use crate::import::Imported;
use crate::import::truth::{ClassList, class_table, coco, colour_table, voc, yolo};
use crate::model::{self, EngineHeader, ModelSource};
use crate::postprocess::truth::TrueClasses;
use crate::postprocess::{Hints, Labels};
use crate::preprocess::Recipe;
use crate::preprocess::video::Timeline;
use crate::session::recording::Recording;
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
    _ = Preprocessor::new(info, &Choices::default());
    _ = Hints::new(info, &Recipe::default(), &Labels::default());
    _ = model::BuildPlan::new(info, &[], false);
    _ = crate::import::recipe_in_metadata(info);
    for tensor in info.inputs.iter().chain(&info.outputs) {
        _ = tensor.bytes();
    }
}

/// The index of a recording, and then every run's explanation.
pub fn recording(bytes: &[u8]) {
    let Ok(recording) = Recording::of_index(bytes, Default::default()) else { return };
    let reviews =
        Vec::from_iter(recording.runs.iter().map(|run| recording.review(run, &Default::default())));
    assert!(recording.to_json(&reviews).is_object());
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

/// Every parser of a truth, and then the matching of its classes.
pub fn truth(bytes: &[u8]) {
    let Some(text) = files::decoded(bytes) else { return };
    let mut list = ClassList::default();
    let files = [
        voc::parse(&text, &mut list),
        yolo::parse(&text, false, &mut list),
        yolo::parse(&text, true, &mut list),
    ];
    for found in files.iter().flatten().flat_map(|file| &file.boxes) {
        assert!(found.class < list.classes.len() && found.xyxy[0] <= found.xyxy[2]);
    }
    _ = class_table::recognizes(&text);
    _ = colour_table::parse(&text);
    for table in [coco::parse(&text), class_table::parse(&text)].into_iter().flatten() {
        TrueClasses::new(table.classes, table.numbering).matching(&Labels::default(), Some(20));
    }
}

pub fn video_timeline(bytes: &[u8]) {
    if let Some(timeline) = Timeline::parse(&String::from_utf8_lossy(bytes)) {
        assert!(timeline.time_of(0) <= timeline.time_of(usize::MAX));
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

    const TARGETS: [(&str, Target); 9] = [
        ("engine_header", engine_header),
        ("onnx", onnx),
        ("labels", labels),
        ("configs", configs),
        ("session", session),
        ("truth", truth),
        ("video_timeline", video_timeline),
        ("recording", recording),
        ("protocol", protocol),
    ];

    proptest! {
        #![proptest_config(crate::util::seeded())]

        #[test]
        fn no_damaged_file_makes_a_parser_panic(
            changes in prop::collection::vec(any::<(Index, Index, u8)>(), 0..4),
        ) {
            let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz/seeds");
            for (name, target) in TARGETS {
                let seeds = files::list_folder(&folder.join(name)).unwrap();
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
