//! Whole programs, from the templates.

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::json;

use super::{Export, Subject, facts, quote};
use crate::backend::EngineLoading;
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Axis, TensorInfo};
use crate::preprocess::{Alpha, Channels, Exif, ExtraInput, Gap, InputSource, Recipe, Resizer};
use crate::tensor::{DType, MemoryFormat};
use crate::util::choice::Choice;

const LINE_WIDTH: usize = 100;

macro_rules! templates {
    ($($name:literal),+) => {
        [$(($name, include_str!(concat!("templates/", $name, ".jinja")))),+]
    };
}

/// Every template but `show.py` and `show.cpp`, which each task brings.
const TEMPLATES: &[(&str, &str)] = &templates![
    "program.py",
    "preprocess.py",
    "onnxruntime.py",
    "tensorrt.py",
    "activation.py",
    "cells.py",
    "save.py",
    "program.cpp",
    "preprocess.cpp",
    "tensorrt.cpp",
    "activation.cpp",
    "cells.cpp",
    "save.cpp"
];

pub fn python(subject: &Subject) -> Result<Export> {
    refuse(subject, "Python", |port| {
        (port.dtype == DType::Bfloat16).then_some("is bfloat16, which NumPy lacks")
    })?;
    let recipe = subject.recipe;
    let uses_opencv = recipe.resizer.pillow_name().is_none();
    // OpenCV cannot both keep alpha and turn a picture upright.
    let uses_pillow =
        !uses_opencv || recipe.alpha != Alpha::Drop || recipe.channels == Channels::Rgba;
    let (runtime, caveat) = python_runtime(subject);
    let libraries = [(true, "numpy"), (uses_pillow, "pillow"), (uses_opencv, "opencv-python")];
    let packages = libraries
        .into_iter()
        .filter_map(|(is_used, name)| is_used.then_some(name))
        .chain(runtime.iter().map(String::as_str));

    let mut facts = facts::of(subject);
    facts["packages"] = packages.collect();
    facts["resizer"] =
        json!({"pillow": recipe.resizer.pillow_name(), "opencv": recipe.resizer.opencv_name()});
    render("program.py", facts, caveats(subject).into_iter().chain(caveat).collect(), subject)
}

/// What pip must install to run the model, and a caveat if it cannot install all of that.
fn python_runtime(subject: &Subject) -> (Vec<String>, Option<String>) {
    if !subject.is_engine() {
        return (vec!["onnxruntime".into()], None);
    }
    let EngineLoading { platform, edition, .. } = *subject.loading;
    let product = subject.model.format;
    let version = subject.runtime_version();
    let pinned = version.and_then(|version| {
        let cuda = platform.cuda_for(product, version)?;
        Some([platform.requirement(product, edition, version)?, format!("cuda-python=={cuda}.*")])
    });
    if let Some(packages) = pinned {
        return (packages.iter().map(|package| format!("\"{package}\"")).collect(), None);
    }
    let version = version.map(|version| format!(" {version}")).unwrap_or_default();
    let source = if platform.is_jetson { "JetPack" } else { "NVIDIA's own download" };
    let caveat = format!(
        "It also needs the Python bindings of {}{version}, from {source}.",
        product.label()
    );
    (vec!["cuda-python".into()], Some(caveat))
}

pub fn cpp(subject: &Subject) -> Result<Export> {
    refuse(subject, "C++", |port| {
        if port.dtype == DType::Bfloat16 {
            Some("is bfloat16")
        } else if port.format != MemoryFormat::Linear {
            Some("is not in the linear format")
        } else if port.shape.contains(&Axis::data_dependent()) {
            Some("has a shape that depends on the data")
        } else {
            None
        }
    })?;
    let mut facts = facts::of(subject);
    let mut caveats = caveats(subject);
    if let Some(other) = facts["extra_inputs"]
        .as_array()
        .into_iter()
        .flatten()
        .find(|other| other["numbers"] == json!([]) && other["array"].is_string())
    {
        return Err(Error::new(
            ErrorKind::Choice,
            format!("C++ cannot hold the large array for {}.", other["name"]),
            "Export Python, or give that input numbers, noise or a picture.",
        ));
    }
    if subject.program.cpp.is_none() {
        caveats.push(format!(
            "It runs the model, but leaves out the decoding of {}. The exported Python has that.",
            subject.program.result
        ));
    }
    let (resizer, caveat) = in_opencv(subject);
    caveats.extend(caveat);
    facts["resizer"] = json!({"opencv": resizer.opencv_name()});
    facts["engine"] = facts["model"].clone();
    if !subject.is_engine() {
        let engine = std::path::Path::new(&subject.model_path())
            .with_extension("engine")
            .display()
            .to_string();
        caveats.push(format!(
            "Build the engine first: enginescope build {} -o {}",
            quote::shell(&subject.model_path()),
            quote::shell(&engine)
        ));
        facts["engine"] = engine.into();
    }
    render("program.cpp", facts, caveats, subject)
}

fn refuse(
    subject: &Subject,
    language: &str,
    fault: fn(&TensorInfo) -> Option<&'static str>,
) -> Result<()> {
    for port in subject.model.inputs.iter().chain(&subject.model.outputs) {
        if let Some(fault) = fault(port) {
            return Err(Error::new(
                ErrorKind::Model,
                format!("There is no {language} for this model: \"{}\" {fault}.", port.name),
                "Choose another target, or build it with plain float32 or float16 tensors.",
            ));
        }
    }
    Ok(())
}

/// The recipe's resizer if OpenCV has it, or else the nearest on this picture, with a caveat.
fn in_opencv(subject: &Subject) -> (Resizer, Option<String>) {
    let wanted = subject.recipe.resizer;
    let stand_ins =
        [Resizer::OpencvArea, Resizer::OpencvLinear, Resizer::OpencvCubic, Resizer::OpencvNearest];
    if stand_ins.contains(&wanted) {
        return (wanted, None);
    }
    let gaps = stand_ins
        .map(|resizer| (resizer, subject.gap_to(&Recipe { resizer, ..subject.recipe.clone() })));
    let mean = |(_, gap): &(_, Option<Gap>)| gap.map_or(f32::MAX, |gap| gap.mean);
    let (nearest, gap) =
        gaps.into_iter().min_by(|a, b| mean(a).total_cmp(&mean(b))).unwrap_or(gaps[0]);
    let name = nearest.opencv_name().unwrap_or_default();
    let caveat = format!(
        "OpenCV has no {}, so {name} stands in. {}",
        wanted.label(),
        subject.by_how_much(gap)
    );
    (nearest, Some(caveat))
}

/// The caveats that hold in any language.
fn caveats(subject: &Subject) -> Vec<String> {
    let recipe = subject.recipe;
    let own = [
        (
            !recipe.decoder.is_cpu(),
            "It decodes JPEGs on the CPU, whose pixels differ a little from nvJPEG's.",
        ),
        (
            subject.picture.pixels.full_scale() != 255.0,
            "It reads pictures as 8-bit, and this one is deeper.",
        ),
        (
            subject.input_tensor.written != subject.input_tensor.grid.layout
                && subject.input_tensor.grid.channels > 1,
            "The recipe's layout contradicts the input's shape, and this repeats that mistake.",
        ),
        (
            recipe.exif == Exif::Ignore && subject.program.is_placed,
            "Results are in the pixels of the picture as stored, not turned upright.",
        ),
        (
            recipe.exif == Exif::Ignore && recipe.region.is_some(),
            "The region is cut from the picture as stored, not turned upright.",
        ),
    ];
    let of_inputs = recipe.input.iter().filter_map(|(name, source)| match source {
        InputSource::Noise(_) => {
            Some(format!("The noise for \"{name}\" is normal too, but not the same numbers."))
        }
        InputSource::File(path, edits)
            if !ExtraInput::holds_array(path) && **edits != Default::default() =>
        {
            Some(format!(
                "The picture for \"{name}\" is preprocessed as the first is, not by its own recipe."
            ))
        }
        _ => None,
    });
    own.into_iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, caveat)| caveat.to_owned())
        .chain(of_inputs)
        .chain(subject.program.left_out.clone())
        .collect()
}

fn render(
    name: &str,
    mut facts: serde_json::Value,
    caveats: Vec<String>,
    subject: &Subject,
) -> Result<Export> {
    facts["caveats"] = caveats.clone().into();
    let text = environment(subject)
        .and_then(|environment| environment.get_template(name)?.render(Serde(&facts)));
    Ok(Export {
        text: text.map_err(|error| Error::internal(format!("{error:#}")))?,
        caveats,
        companions: subject.model_companion(),
    })
}

fn environment(subject: &Subject) -> Result<Environment<'static>, minijinja::Error> {
    let mut environment = Environment::new();
    // Jinja's own braces are C++ and Python too.
    environment.set_syntax(
        SyntaxConfig::builder()
            .variable_delimiters("${", "}")
            .block_delimiters("<%", "%>")
            .comment_delimiters("<#", "#>")
            .line_statement_prefix("%%")
            .keep_trailing_newline(true)
            .build()?,
    );
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.add_filter("python", quote::python);
    environment.add_filter("cpp", quote::cpp);
    environment.add_filter("comment", quote::comment);
    environment.add_filter("packed", packed);
    let cpp = subject.program.cpp.unwrap_or(include_str!("templates/undecoded.cpp.jinja"));
    let of_task = [("show.py", subject.program.python), ("show.cpp", cpp)];
    for &(name, source) in TEMPLATES.iter().chain(&of_task) {
        environment.add_template(name, source)?;
    }
    Ok(environment)
}

/// A list's items, as many to a line as fit.
fn packed(items: Vec<String>, indent: Option<usize>) -> String {
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        match lines.last_mut() {
            Some(line) if line.len() + item.len() + 2 <= LINE_WIDTH => {
                *line += &format!(" {item},")
            }
            _ => lines.push(format!("{:1$}{item},", "", indent.unwrap_or(4))),
        }
    }
    lines.join("\n")
}
