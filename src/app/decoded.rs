//! Decoded pictures, kept so that going back to one, or changing the recipe, decodes nothing.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use lru::LruCache;
use parking_lot::Mutex;

use super::Drawable;
use crate::error::Result;
use crate::preprocess::{Picture, PictureSource};
use crate::util::{Shared, timed};

/// The newest picture is kept even if it alone is larger.
const BUDGET_BYTES: usize = 384 << 20;

pub struct DecodedPicture {
    pub source: PictureSource,
    pub picture: Picture,
    pub drawable: Drawable,
    pub time: Duration,
}

/// It is filled by the first job that asks; any others wait for it.
type Slot = Arc<OnceLock<Result<Shared<DecodedPicture>>>>;

#[derive(Clone)]
pub struct DecodedPictures(Arc<Mutex<LruCache<PictureSource, Slot>>>);

impl Default for DecodedPictures {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(LruCache::unbounded())))
    }
}

impl DecodedPictures {
    pub fn get(&self, source: &PictureSource) -> Result<Shared<DecodedPicture>> {
        let slot = Arc::clone(self.0.lock().get_or_insert_ref(source, Slot::default));
        let decoded = slot.get_or_init(|| decode(source)).clone();
        match decoded {
            Ok(_) => self.trim(),
            Err(_) => self.forget(source),
        }
        decoded
    }

    pub fn forget(&self, source: &PictureSource) {
        self.0.lock().pop(source);
    }

    fn trim(&self) {
        let bytes = |slot: &Slot| match slot.get() {
            Some(Ok(decoded)) => {
                decoded.picture.pixels.byte_count() + decoded.drawable.preview.len()
            }
            _ => 0,
        };
        let mut slots = self.0.lock();
        let mut total: usize = slots.iter().map(|(_, slot)| bytes(slot)).sum();
        while total > BUDGET_BYTES
            && slots.len() > 1
            && let Some((_, oldest)) = slots.pop_lru()
        {
            total = total.saturating_sub(bytes(&oldest));
        }
    }
}

fn decode(source: &PictureSource) -> Result<Shared<DecodedPicture>> {
    let (picture, time) = timed(|| Picture::decode(source));
    let picture = picture?;
    let drawable = Drawable::of(&picture.pixels)?;
    Ok(Shared::new(DecodedPicture { source: source.clone(), picture, drawable, time }))
}
