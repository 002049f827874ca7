//! From a picture file to an input tensor.
//!
//! ```text
//! PictureSource ─decode─▶ Picture ─Fitting─▶ Fitted (+ Placement) ─Encoding─▶ Tensor
//! ```

mod alteration;
mod encode;
mod extra_input;
mod fit;
mod gap;
mod gpu_fit;
mod guess;
pub mod inner_normalization;
mod input;
mod input_source;
mod jpeg;
mod orientation;
mod picture;
mod picture_source;
mod placement;
mod rare_tiff;
mod raster;
mod raw_input;
mod recipe;
mod recipe_file;
mod recipe_values;
mod region;
mod resize;
mod rules;
mod size;
mod taps;
mod variation;
pub mod video;
mod wording;

pub use alteration::Alteration;
pub use encode::{Encoding, InputTensor};
pub use extra_input::ExtraInput;
pub use fit::{Fitted, Fitting};
pub use gap::Gap;
pub use guess::{RecipeBasis, RecipeGuess};
pub use input::PictureInput;
pub use input_source::{InputSource, Measure};
pub use jpeg::JpegFile;
pub use picture::Picture;
pub use picture_source::{PictureSource, PicturesFound, files_below};
pub use placement::Placement;
pub use raster::{Level, Pixels, Raster};
pub use recipe::{Recipe, RecipeEdits};
pub use recipe_values::{
    Alpha, Channels, Exif, Fit, JpegDecoder, Normalize, PadAlign, PerColour, Resizer,
};
pub use region::Region;
pub use rules::{CropRounding, FitRules, KeepRatio, MultipleRounding, PadWith, Rounding};
pub use size::Size;
pub use variation::Variation;
