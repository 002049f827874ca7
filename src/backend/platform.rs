//! Which of NVIDIA's wheels a machine can run, so that advice to install one works there.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::tensorrt;
use crate::model::{Format, Version};

/// How much of TensorRT a library holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Edition {
    #[default]
    Full,
    /// It runs engines, but cannot build.
    Lean,
    /// It only hands version-compatible engines to a lean runtime.
    Dispatch,
}

impl Edition {
    /// The word that NVIDIA adds to the names of its library, wheel and module.
    pub fn word(self) -> Option<&'static str> {
        match self {
            Self::Full => None,
            Self::Lean => Some("lean"),
            Self::Dispatch => Some("dispatch"),
        }
    }

    /// A name such as `tensorrt_lean`.
    pub fn added_to(self, name: &str, separator: char) -> String {
        self.word().map_or(name.to_owned(), |word| format!("{name}{separator}{word}"))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Platform {
    /// The newest major version of CUDA that the driver runs, if there is a driver.
    pub cuda: Option<u32>,
    pub is_jetson: bool,
}

impl Platform {
    pub fn here() -> Self {
        let driver = tensorrt::driver().ok();
        Self {
            cuda: driver.and_then(|driver| driver.cuda.split('.').next()?.parse().ok()),
            is_jetson: Path::new("/etc/nv_tegra_release").exists(),
        }
    }

    /// The major version of CUDA to take a release's wheel for, if PyPI has one that runs here.
    pub fn cuda_for(self, product: Format, version: Version) -> Option<u32> {
        let release = version.release();
        let built_for = match release {
            _ if self.is_jetson => return None,
            _ if product == Format::TensorRtRtx => 12..=13,
            [8, 5, _] => 11..=11,
            [8, 6, 0 | 1] => 12..=12,
            _ if release < [10, 0, 1] => return None,
            _ if release < [10, 13, 2] => 11..=12,
            _ => 12..=13,
        };
        built_for.rev().find(|&cuda| cuda <= self.newest_cuda())
    }

    /// What to give pip for a release, such as `tensorrt-cu12==10.7.0.*`.
    pub fn requirement(
        self,
        product: Format,
        edition: Edition,
        version: Version,
    ) -> Option<String> {
        let cuda = self.cuda_for(product, version)?;
        let is_rtx = product == Format::TensorRtRtx;
        let name = edition.added_to(if is_rtx { "tensorrt-rtx" } else { "tensorrt" }, '-');
        // Build numbers must match too, and wheels carry them from 10.8 on.
        let build = version.build.filter(|_| is_rtx || version.release() >= [10, 8, 0]);
        let version = Version { build, ..version };
        let suffix = if version.major == 8 { String::new() } else { format!("-cu{cuda}") };
        Some(format!("{name}{suffix}=={version}.*"))
    }

    /// How to get a TensorRT that can build, in any version.
    pub fn how_to_install(self) -> String {
        match self.newest_cuda().min(13) {
            _ if self.is_jetson => {
                "Install JetPack's TensorRT: `sudo apt install tensorrt`.".into()
            }
            ..12 => "Run `pip install tensorrt-cu11` in the active environment.".into(),
            cuda => format!(
                "Run `pip install tensorrt-cu{cuda}` in the active environment, or \
                 `pip install tensorrt-rtx-cu{cuda}`, which can build with no GPU."
            ),
        }
    }

    /// With no driver to ask, CUDA 12's wheels are the ones that most machines run.
    fn newest_cuda(self) -> u32 {
        self.cuda.unwrap_or(12)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_requirement_names_a_wheel_that_exists_and_that_the_driver_runs() {
        let [trt, rtx] = [Format::TensorRt, Format::TensorRtRtx];
        for (product, [major, minor, patch, build], cuda, expected) in [
            (trt, [8, 5, 3, 1], 11, Some("tensorrt==8.5.3.*")),
            (trt, [8, 6, 1, 6], 13, Some("tensorrt==8.6.1.*")),
            (trt, [8, 6, 1, 6], 11, None),
            (trt, [8, 6, 2, 3], 12, None),
            (trt, [9, 2, 0, 5], 12, None),
            (trt, [10, 7, 0, 23], 11, Some("tensorrt-cu11==10.7.0.*")),
            (trt, [10, 8, 0, 43], 13, Some("tensorrt-cu12==10.8.0.43.*")),
            (trt, [10, 16, 1, 11], 12, Some("tensorrt-cu12==10.16.1.11.*")),
            (trt, [10, 16, 1, 11], 11, None),
            (trt, [11, 4, 0, 106], 14, Some("tensorrt-cu13==11.4.0.106.*")),
            (rtx, [1, 6, 1, 120], 12, Some("tensorrt-rtx-cu12==1.6.1.120.*")),
        ] {
            let version = Version { major, minor, patch, build: Some(build) };
            let on = |is_jetson| {
                Platform { cuda: Some(cuda), is_jetson }.requirement(
                    product,
                    Edition::Full,
                    version,
                )
            };
            assert_eq!(on(false).as_deref(), expected, "{version} on CUDA {cuda}");
            assert_eq!(on(true), None);
        }
    }
}
