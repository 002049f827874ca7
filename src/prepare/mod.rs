//! From a picture file to an input tensor.
//!
//! ```text
//! PictureSource ─decode─▶ Picture ─Fitting─▶ Fitted (+ Placement) ─Encoding─▶ Tensor
//! ```

mod encode;
mod fit;
mod guess;
mod input;
mod orientation;
mod picture;
mod placement;
mod raster;
mod recipe;
mod recipe_file;
mod resize;
mod size;
mod taps;

pub use encode::{Encoding, InputTensor};
pub use fit::{Fitted, Fitting};
pub use guess::RecipeGuess;
pub use input::PictureInput;
pub use picture::{Picture, PictureSource, PicturesFound};
pub use placement::Placement;
pub use raster::{Pixels, Raster};
pub use recipe::{
    Alpha, Channels, Exif, Fit, Normalize, PadAlign, PerColour, Recipe, RecipeEdits, Resizer,
};
pub use size::Size;
