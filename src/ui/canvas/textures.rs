//! Images on the GPU. Each is uploaded when first drawn, and freed once a frame goes by without it.

use std::collections::HashMap;
use std::sync::Arc;

use egui::{ColorImage, Context, Id, TextureFilter, TextureHandle, TextureId, TextureOptions};
use image::RgbaImage;
use parking_lot::Mutex;

use crate::app::Drawable;
use crate::util::Shared;

/// The side of one full-size piece of a large picture.
pub const TILE: usize = 512;

#[derive(PartialEq, Eq, Hash)]
struct Key {
    preview: Shared<RgbaImage>,
    tile: Option<[usize; 2]>,
    is_sharp: bool,
}

#[derive(Default)]
struct Textures {
    drawn: HashMap<Key, TextureHandle>,
    drawn_last_frame: HashMap<Key, TextureHandle>,
}

fn of(ctx: &Context) -> Arc<Mutex<Textures>> {
    ctx.data_mut(|data| Arc::clone(data.get_temp_mut_or_default(Id::NULL)))
}

/// The preview, or one tile by its column and row. Sharp pixels are squares when enlarged.
pub fn texture(
    ctx: &Context,
    drawable: &Drawable,
    tile: Option<[usize; 2]>,
    is_sharp: bool,
) -> TextureId {
    let upload = |image: &RgbaImage| {
        let magnification = if is_sharp { TextureFilter::Nearest } else { TextureFilter::Linear };
        let options = TextureOptions { magnification, ..TextureOptions::LINEAR }
            .with_mipmap_mode(Some(TextureFilter::Linear));
        ctx.load_texture("picture", colour_image(image), options)
    };
    let cut = |[column, row]: [usize; 2]| {
        let size = drawable.full_size()?;
        let span = |at, side: usize| at * TILE..side.min((at + 1) * TILE);
        drawable.tile(span(column, size.width), span(row, size.height))
    };
    let textures = of(ctx);
    let Textures { drawn, drawn_last_frame } = &mut *textures.lock();
    let key = Key { preview: drawable.preview.clone(), tile, is_sharp };
    let make = |key: &Key| {
        let kept = drawn_last_frame.remove(key);
        kept.unwrap_or_else(|| upload(tile.and_then(cut).as_ref().unwrap_or(&drawable.preview)))
    };
    drawn.entry(key).or_insert_with_key(make).id()
}

pub fn colour_image(image: &RgbaImage) -> ColorImage {
    ColorImage::from_rgba_unmultiplied([image.width() as usize, image.height() as usize], image)
}

pub fn end_frame(ctx: &Context) {
    let textures = of(ctx);
    let mut textures = textures.lock();
    textures.drawn_last_frame = std::mem::take(&mut textures.drawn);
}
