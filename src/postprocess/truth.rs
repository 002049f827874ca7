use std::path::PathBuf;

/// What is known to be true of one picture. Each task takes the part that it can score against.
#[derive(Debug, Default)]
pub struct PictureTruth {
    /// The name of the picture's folder, which may be that of its class.
    pub folder_name: Option<String>,
    /// A picture of grey class numbers.
    pub mask_file: Option<PathBuf>,
}
