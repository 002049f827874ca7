//! The user's own tensor beside the intended one, and what the model makes of each.

use image::{Rgba, RgbaImage};

use super::{Card, Derived, Difference, Drawable, Session, Setup, Staged};
use crate::diagnose::Explanation;
use crate::error::{Error, ErrorKind, Result};
use crate::postprocess::Postprocessor;
use crate::preprocess::{Fitting, InputTensor, PictureSource, RecipeEdits, Size};
use crate::session::{Explained, Inference, Model, Outcome, Preprocessed, Preprocessor};
use crate::tensor::{DType, Grid, Layout, Named, Saved, Stats, Tensor};
use crate::util::{Shared, text};
use crate::worker::Cancel;

/// A saved batch is shown item by item, as far as this.
const MOST_ITEMS: usize = 64;

/// A tensor that the user saved.
pub struct Theirs {
    pub saved: Shared<Saved>,
    /// Whether the Result page shows it, in place of the model's output.
    pub is_on_show: bool,
    pub examined: Derived<(Shared<Staged>, Setup), Examined>,
    pub(super) as_outputs: Shared<AsOutputs>,
}

/// Saved arrays, as if a model had just given them.
pub struct AsOutputs {
    pub outputs: Vec<Named>,
    /// That of the largest, if it has rows and columns.
    pub size: Option<Size>,
    /// To lay them over when there is no picture.
    pub blank: PictureSource,
}

impl Theirs {
    pub(super) fn new(saved: Saved) -> Result<Self> {
        let mut outputs = Vec::new();
        for Named { name, tensor } in &saved.arrays {
            match tensor.shape() {
                &[items @ 2..=MOST_ITEMS, _, _, _] => {
                    for item in 0..items {
                        outputs.push(Named {
                            name: format!("{name}[{item}]"),
                            tensor: tensor.batch_item(item)?,
                        });
                    }
                }
                _ => {
                    let floats = tensor.reinterpreted(DType::Float32).filter(|_| saved.is_bare);
                    outputs.push(Named {
                        name: name.clone(),
                        tensor: floats.unwrap_or_else(|| tensor.clone()),
                    });
                }
            }
        }
        let size = outputs
            .iter()
            .max_by_key(|output| output.tensor.len())
            .and_then(|output| sides_of(&output.tensor));
        let Size { width, height } = size.unwrap_or(Size::new(640, 640));
        let image = Shared::new(RgbaImage::from_pixel(
            width as u32,
            height as u32,
            Rgba([64, 64, 64, 255]),
        ));
        let as_outputs = Shared::new(AsOutputs {
            outputs,
            size,
            blank: PictureSource::Pasted { number: 0, image },
        });
        Ok(Self {
            saved: Shared::new(saved),
            is_on_show: false,
            examined: Derived::default(),
            as_outputs,
        })
    }
}

/// With no input to go by, the channels are the shorter end, and a table of boxes is far from square.
fn sides_of(tensor: &Tensor) -> Option<Size> {
    let grids = [Layout::Nchw, Layout::Nhwc]
        .into_iter()
        .filter_map(|layout| Grid::of(tensor.shape(), layout));
    let grid = grids.min_by_key(|grid| grid.channels)?;
    let size = Size::new(grid.width, grid.height);
    (size.longest_side() <= 8 * grid.width.min(grid.height)).then_some(size)
}

pub struct Examined {
    pub staged: Shared<Staged>,
    pub explained: Option<Explained>,
    /// Theirs and then the intended one, if it is an input.
    pub inputs: Option<[Seen; 2]>,
    /// In the same order, if there is a model.
    pub results: Option<[Result<Card>; 2]>,
    pub difference: Option<Difference>,
}

pub struct Seen {
    pub preprocessed: Shared<Preprocessed>,
    pub drawable: Drawable,
    pub stats: Stats,
}

impl Session {
    /// Keeps the explanation up to date. Call it in each frame that shows it.
    pub fn explain(&mut self) {
        let (Some(theirs), Ok(setup), Some(staged)) =
            (&mut self.theirs, &self.setup, self.pipeline.staged())
        else {
            return;
        };
        let saved = theirs.saved.clone();
        theirs.examined.follow(
            &self.jobs,
            (staged.clone(), setup.clone()),
            move |(staged, setup), _, cancel| Examined::new(&saved, staged, &setup, cancel),
        );
    }

    /// Those that made the explained tensor, where they differ from nothing better than a default.
    pub fn their_choices(&self) -> Option<RecipeEdits> {
        let explained = self.theirs.as_ref()?.examined.current()?.ok()?.explained.as_ref()?;
        Some(explained.perhaps_right.clone()).filter(|edits| *edits != RecipeEdits::default())
    }

    /// With neither a model nor a picture there is nothing to explain it by, and it is just shown.
    pub(super) fn take_tensor(&mut self, theirs: Theirs) {
        let is_on_show =
            self.model.is_none() && self.loading.is_none() && self.gallery.pictures().is_empty();
        self.theirs = Some(Theirs { is_on_show, ..theirs });
    }

    pub fn open_tensor(&mut self, path: std::path::PathBuf) {
        self.errand(move || Theirs::new(Saved::load(&path)?), Self::take_tensor);
    }
}

impl Examined {
    fn new(saved: &Saved, staged: Shared<Staged>, setup: &Setup, cancel: &Cancel) -> Result<Self> {
        let (preprocessor, picture) = (&staged.preprocessor, &staged.decoded.picture);
        let ours = staged.fed.as_ref().map_err(Clone::clone)?.preprocessed.clone();
        let run =
            |model: &Model, preprocessed: &Shared<Preprocessed>, postprocessor: &Postprocessor| {
                Outcome::read(
                    preprocessed.clone(),
                    Shared::new(model.infer_one(preprocessor, preprocessed, cancel)?),
                    postprocessor,
                )
            };
        let intended = setup.model.as_ref().map(|model| run(model, &ours, &setup.postprocessor));
        let explained = Explained::new(saved, picture, preprocessor, || {
            let intended = intended.as_ref()?.as_ref().ok()?;
            Outcome::read(ours.clone(), intended.inference.clone(), &setup.postprocessor).ok()
        });
        let mut examined = Self {
            staged: staged.clone(),
            explained: None,
            inputs: None,
            results: None,
            difference: None,
        };
        match (&explained, intended) {
            // Even an output that cannot be explained is worth seeing beside the right one.
            (None, Some(Ok(intended))) => {
                let Named { name, tensor } = intended.output();
                if let Some(alike) = saved
                    .readings(name, tensor.dtype())
                    .take(1)
                    .find(|own| own.len() == tensor.len() && own.len() != ours.input.tensor.len())
                {
                    examined.compare_outputs(
                        name,
                        &alike.reshaped(tensor.shape().to_vec())?,
                        &intended,
                        &setup.postprocessor,
                    )?;
                }
            }
            (None, _) => {}
            (Some(Explained { explanation, output: Some(name), .. }), intended) => {
                let intended =
                    intended.ok_or_else(|| Error::internal("an output with no model"))??;
                examined.compare_outputs(
                    name,
                    &explanation.item,
                    &intended,
                    &setup.postprocessor,
                )?;
            }
            (Some(Explained { explanation, output: None, .. }), intended) => {
                let theirs = Shared::new(as_fed(explanation, &staged, &ours)?);
                examined.results = setup.model.as_ref().zip(intended).map(|(model, intended)| {
                    let own = check_type(&explanation.item, &ours.input)
                        .and(check_fits(&theirs.input, &ours.input, preprocessor))
                        .and_then(|()| {
                            let postprocessor =
                                intended.as_ref().map_or(setup.postprocessor.clone(), |intended| {
                                    intended.postprocessor_like(&setup.postprocessor)
                                });
                            run(model, &theirs, &postprocessor)
                        });
                    [own, intended].map(|outcome| Card::of(outcome?))
                });
                examined.difference = Difference::new(
                    [&theirs, &ours].map(|side| (&side.input.tensor, Some(side.input.grid))),
                );
                examined.inputs = Some([Seen::of(theirs)?, Seen::of(ours)?]);
            }
        }
        Ok(Self { explained, ..examined })
    }

    fn compare_outputs(
        &mut self,
        name: &str,
        item: &Tensor,
        intended: &Outcome,
        postprocessor: &Postprocessor,
    ) -> Result<()> {
        let mut postprocessor = postprocessor.clone();
        postprocessor.edits.output = Some(name.to_owned());
        let intended = Outcome::read(
            intended.preprocessed.clone(),
            intended.inference.clone(),
            &postprocessor,
        )?;

        let mut postprocessor = intended.postprocessor_like(&postprocessor);
        if item.shape() != intended.output().tensor.shape() {
            postprocessor.edits.output_layout = Some(intended.answer.decoding.layout.other());
        }
        let mut outputs = intended.inference.outputs.clone();
        outputs[intended.answer.output].tensor = item.clone();
        let theirs = Outcome::read(
            intended.preprocessed.clone(),
            Shared::new(Inference::of(outputs)),
            &postprocessor,
        )?;

        self.difference = Difference::of_outputs([&theirs, &intended]);
        self.results = Some([theirs, intended].map(Card::of));
        Ok(())
    }
}

impl Seen {
    fn of(preprocessed: Shared<Preprocessed>) -> Result<Self> {
        let drawable = Drawable::of(&Shared::new(preprocessed.input.as_seen()))?;
        Ok(Self { drawable, stats: Stats::of(&preprocessed.input.tensor.to_f32()), preprocessed })
    }
}

/// Their values as the model gets them: in the intended shape if they are as many, and else in their own.
fn as_fed(explanation: &Explanation, staged: &Staged, ours: &Preprocessed) -> Result<Preprocessed> {
    let (Explanation { recipe, item, .. }, input, picture) =
        (explanation, &staged.preprocessor.input, &staged.decoded.picture);
    let found = Fitting::new(picture, recipe, input).apply(picture)?;
    let (size, channels) = (found.placement.input, recipe.channels.count());
    let own_grid = Grid { layout: recipe.layout, channels, height: size.height, width: size.width };
    let (grid, shape) = if item.len() == ours.input.tensor.len() {
        (ours.input.grid, ours.input.tensor.shape().to_vec())
    } else {
        (own_grid, input.shape(size, channels, recipe.layout))
    };
    let fitted = if size == Size::new(grid.width, grid.height) {
        Shared::new(found)
    } else {
        ours.fitted.clone()
    };
    // Drawn as the intended one is, unless it would then be too dim or too bright to see.
    let (Stats { min, max, .. }, [low, high]) = (Stats::of(&item.to_f32()), ours.input.possible);
    let slack = (high - low) / 50.0;
    let is_alike = min >= low - slack && max <= high + slack && max - min > (high - low) / 4.0;
    let tensor = item.clone().reshaped(shape)?.into_type(input.tensor.dtype)?;
    Ok(ours.holding(
        fitted,
        InputTensor {
            tensor,
            grid,
            written: recipe.layout,
            channels: recipe.channels,

            possible: if is_alike { [low, high] } else { [min, max] },
        },
    ))
}

fn check_fits(theirs: &InputTensor, ours: &InputTensor, preprocessor: &Preprocessor) -> Result<()> {
    preprocessor.input.profiles_for(theirs.tensor.shape(), theirs.written).map(drop).map_err(|_| {
        let [own, room] = [theirs, ours].map(|side| text::grouped(side.tensor.len()));
        Error::new(
            ErrorKind::Choice,
            format!("{own} values will not go into {room}."),
            "Your program fails here, or copies only part of them.",
        )
    })
}

fn check_type(theirs: &Tensor, ours: &InputTensor) -> Result<()> {
    let (own, wanted) = (theirs.dtype(), ours.tensor.dtype());
    if own == wanted {
        return Ok(());
    }
    let [bytes, room] = [theirs, &ours.tensor].map(|tensor| text::grouped(tensor.bytes().len()));
    Err(Error::new(
        ErrorKind::Choice,
        format!("{bytes} bytes of {own} go into {room} bytes of {wanted}."),
        "Your program fails here, or the model reads noise.",
    ))
}
