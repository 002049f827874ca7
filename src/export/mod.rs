//! Programs and configuration files that do what a recipe and a decoding say.

mod deepstream;
mod facts;
mod program;
mod quote;
mod trtexec;

use std::io::Write;
use std::path::{Path, PathBuf};

use crate::backend::EngineLoading;
use crate::error::Result;
use crate::model::{Format, ModelInfo, ModelSource, Version};
use crate::postprocess::{Dequantization, Labels, Program, View};
use crate::preprocess::{
    Encoding, ExtraInput, Fitting, Gap, InputTensor, Picture, PictureInput, PictureSource, Recipe,
};
use crate::tensor::{DType, Named};
use crate::util::choice::choice;
use crate::util::{Shared, writing};

choice! {
    Target {
        /// A program for TensorRT if the model is an engine, and else for ONNX Runtime
        Python = ("python", "Python"),
        /// A program for TensorRT with OpenCV
        Cpp = ("cpp", "C++"),
        /// The command that runs the model on this picture's tensor
        Trtexec = ("trtexec", "trtexec"),
        /// A configuration for DeepStream's nvinfer
        Deepstream = ("deepstream", "DeepStream"),
        /// A file for --recipe
        Recipe = ("recipe", "Recipe"),
    }
}

/// One picture's way through a model: all that an export is to repeat.
pub struct Subject<'a> {
    pub source: &'a ModelSource,
    pub model: &'a ModelInfo,
    pub loading: &'a EngineLoading,
    pub input: &'a PictureInput,
    pub recipe: &'a Recipe,
    pub extra_inputs: Vec<(&'a ExtraInput, &'a Shared<Named>)>,
    pub picture_source: &'a PictureSource,
    pub picture: &'a Picture,
    pub input_tensor: &'a InputTensor,
    /// Every input, as the model got it.
    pub bound: &'a [Named],
    pub profile: usize,
    /// The fewest and the most pictures in a run.
    pub batch: [usize; 2],
    /// The name of the output that is decoded.
    pub output: &'a str,
    pub view: View,
    pub labels: &'a Labels,
    pub dequantization: &'a Dequantization,
    /// The task's part of the program.
    pub program: Program,
}

#[derive(Debug, Default)]
pub struct Export {
    pub text: String,
    /// Where it cannot do as enginescope does, and by how much. They are in the text too.
    pub caveats: Vec<String>,
    /// Files that the text names, to be saved beside it.
    pub companions: Vec<(String, Vec<u8>)>,
}

impl Target {
    pub fn file_name(self) -> &'static str {
        match self {
            Self::Python => "infer.py",
            Self::Cpp => "infer.cpp",
            Self::Trtexec => "trtexec.sh",
            Self::Deepstream => "nvinfer.txt",
            Self::Recipe => "recipe.toml",
        }
    }

    /// `stem` is that of the file that the text is for, and starts its companions' names.
    pub fn export(self, subject: &Subject, stem: &str) -> Result<Export> {
        match self {
            Self::Python => program::python(subject),
            Self::Cpp => program::cpp(subject),
            Self::Trtexec => Ok(trtexec::command(subject, stem)),
            Self::Deepstream => deepstream::configuration(subject, stem),
            Self::Recipe => Export::of_recipe(subject.recipe),
        }
    }
}

impl Export {
    pub fn of_recipe(recipe: &Recipe) -> Result<Self> {
        Ok(Self { text: recipe.to_toml()?, ..Self::default() })
    }

    /// The companions that saving as `path` would write. One that is there already is left alone.
    pub fn companion_paths(&self, path: &Path) -> Vec<PathBuf> {
        self.companions_to_write(path).map(|(path, _)| path).collect()
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let write = |path: &Path, bytes: &[u8]| writing::write(path, |file| file.write_all(bytes));
        write(path, self.text.as_bytes())?;
        self.companions_to_write(path).try_for_each(|(path, bytes)| write(&path, bytes))
    }

    fn companions_to_write(&self, path: &Path) -> impl Iterator<Item = (PathBuf, &[u8])> {
        let all = self.companions.iter().map(|(name, bytes)| (path.with_file_name(name), &**bytes));
        all.filter(|(path, bytes)| !std::fs::read(path).is_ok_and(|found| found == *bytes))
    }
}

impl Subject<'_> {
    fn is_engine(&self) -> bool {
        self.model.format != Format::Onnx
    }

    /// The version of the TensorRT that ran the engine.
    fn runtime_version(&self) -> Option<Version> {
        self.loading.runtime_version.or(self.model.built_with)
    }

    fn allows_host_code(&self) -> bool {
        self.loading.trusted_digest.is_some()
    }

    /// Where the model is on the machine that runs it. A sample is saved beside the export.
    fn model_path(&self) -> String {
        match self.source.clone().absolute() {
            ModelSource::File(path) | ModelSource::Remote(path) => path.display().to_string(),
            ModelSource::Sample(sample) => format!("sample-{sample}.onnx"),
        }
    }

    fn model_companion(&self) -> Vec<(String, Vec<u8>)> {
        match self.source {
            ModelSource::Sample(sample) => vec![(self.model_path(), sample.model().to_vec())],
            _ => Vec::new(),
        }
    }

    /// How far another recipe's tensor is from this one's, on this picture.
    fn gap_to(&self, other: &Recipe) -> Option<Gap> {
        let tensor = |recipe: &Recipe| {
            let fitted = Fitting::new(self.picture, recipe, self.input).apply(self.picture).ok()?;
            Encoding::new(&fitted, recipe, &PictureInput::free(DType::Float32)).apply(&fitted).ok()
        };
        Gap::between(&tensor(self.recipe)?, &tensor(other)?)
    }

    /// `On cat.jpg that is off by up to 31 levels of 255, and 0.8 on average.`
    fn by_how_much(&self, gap: Option<Gap>) -> String {
        let name = self.picture_source.name();
        match gap {
            Some(gap) if gap.largest < 0.5 => format!("On {name} that makes no difference."),
            Some(Gap { largest, mean }) => format!(
                "On {name} that is off by up to {largest:.0} levels of 255, and {mean:.1} on \
                 average."
            ),
            None => format!("On {name} that gives another size."),
        }
    }
}
