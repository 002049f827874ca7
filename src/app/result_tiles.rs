//! Each picture's result in small, for the grid.

use std::num::NonZeroUsize;

use super::previews::Previews;
use super::{Digest, Drawable, Jobs};
use crate::error::Result;
use crate::postprocess::PictureTruth;
use crate::preprocess::{Picture, PictureSource};
use crate::session::{Setup, Truth, save};
use crate::worker::Cancel;

const SIDE: usize = 320;
const KEPT: NonZeroUsize = NonZeroUsize::new(400).unwrap();

#[derive(Clone)]
pub struct ResultTile {
    pub drawable: Drawable,
    pub digest: Digest,
}

/// The tiles of one set-up.
pub struct ResultTiles {
    pub setup: Setup,
    tiles: Previews<ResultTile>,
}

impl ResultTiles {
    pub fn new(jobs: &Jobs, setup: &Setup) -> Self {
        Self { setup: setup.clone(), tiles: Previews::new(jobs, KEPT) }
    }

    /// `None` until it has been made. Ask only for those on screen.
    pub fn get(&self, source: &PictureSource, truth: &Truth) -> Option<Result<ResultTile>> {
        let setup = self.setup.clone();
        let truth = truth.of(source);
        self.tiles
            .get(source, move |source, cancel| ResultTile::new(source, &setup, &truth, cancel))
    }
}

impl ResultTile {
    fn new(
        source: &PictureSource,
        setup: &Setup,
        truth: &PictureTruth,
        cancel: &Cancel,
    ) -> Result<Self> {
        let picture = Picture::decode(source)?;
        let outcome = setup.run(&picture, None, cancel)?;
        let backdrop = picture.pixels.preview(SIDE)?;
        let view = save::small_view(&outcome, &backdrop, &outcome.colours())?;
        Ok(Self { drawable: view.unwrap_or(backdrop).into(), digest: Digest::of(&outcome, truth)? })
    }
}
