//! The names of shared libraries, such as `libnvinfer.so.10.7.0` and `nvinfer_10.dll`.

#[derive(Debug, PartialEq)]
pub struct LibraryName {
    /// For example, `nvinfer`.
    pub stem: String,
    /// For example, `10.7.0`. It is empty if the name has none.
    pub version: String,
}

impl LibraryName {
    /// Returns `None` unless it is the name of a library for this system.
    pub fn parse(file_name: &str) -> Option<Self> {
        if cfg!(windows) { Self::on_windows(file_name) } else { Self::on_linux(file_name) }
    }

    /// Returns the name of a library's file with no version.
    pub fn file_name(stem: &str) -> String {
        libloading::library_filename(stem).to_string_lossy().into_owned()
    }

    fn on_linux(file_name: &str) -> Option<Self> {
        let (stem, rest) = file_name.strip_prefix("lib")?.split_once(".so")?;
        Some(Self { stem: stem.into(), version: rest.strip_prefix('.').unwrap_or_default().into() })
    }

    fn on_windows(file_name: &str) -> Option<Self> {
        let name = file_name.to_lowercase();
        let parts = Vec::from_iter(name.strip_suffix(".dll")?.split('_'));
        let last_word = parts.iter().rposition(|part| part.parse::<u32>().is_err())?;
        let (words, numbers) = parts.split_at(last_word + 1);
        // CUDA's own libraries add the width of a pointer, as in `nvjpeg64_13.dll`.
        Some(Self {
            stem: words.join("_").trim_end_matches("64").into(),
            version: numbers.join("."),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_systems_names_give_a_stem_and_a_version() {
        for (linux, windows, stem, version) in [
            ("libnvinfer.so", "NvInfer.dll", "nvinfer", ""),
            ("libnvinfer_lean.so.10", "nvinfer_lean_10.dll", "nvinfer_lean", "10"),
            ("libtensorrt_rtx.so.1.6", "tensorrt_rtx_1_6.dll", "tensorrt_rtx", "1.6"),
            ("libnvjpeg.so.13", "nvjpeg64_13.dll", "nvjpeg", "13"),
        ] {
            let expected = Some(LibraryName { stem: stem.into(), version: version.into() });
            assert_eq!(LibraryName::on_linux(linux), expected);
            assert_eq!(LibraryName::on_windows(windows), expected);
        }
        assert_eq!(LibraryName::on_windows("nvinfer_10.lib"), None);
    }
}
