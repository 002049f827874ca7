//! The model's input that takes the picture: which axis is which, and how far each may go.

use std::ops::RangeInclusive;

use super::{RecipeEdits, Size};
use crate::error::{Error, ErrorKind, Result};
use crate::model::{Affine, Axis, ModelInfo, TensorInfo};
use crate::tensor::{DType, Layout};
use crate::util::text;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    Batch,
    Channels,
    Height,
    Width,
}

/// The batch sizes, widths and heights that one profile allows.
#[derive(Clone, Debug, PartialEq)]
pub struct Limits {
    pub profile: usize,
    pub batch: RangeInclusive<usize>,
    pub width: RangeInclusive<usize>,
    pub height: RangeInclusive<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PictureInput {
    pub tensor: TensorInfo,
    /// The layout that the shape shows, if it shows one.
    pub declared_layout: Option<Layout>,
    /// Holds only the inputs, the profiles and what the graph says.
    model: ModelInfo,
    profiles: Vec<usize>,
}

impl PictureInput {
    /// Makes an input that takes any picture, for when there is no model.
    pub fn free(dtype: DType) -> Self {
        let dynamic = Axis::Dynamic(None);
        let shape = vec![Axis::Fixed(1), dynamic.clone(), dynamic.clone(), dynamic];
        let tensor = TensorInfo::linear("input", dtype, shape);
        Self { tensor, declared_layout: None, model: ModelInfo::default(), profiles: vec![0] }
    }

    /// Finds the input that is shaped most like a picture, among those that `is_taken` leaves.
    /// `profile` rules out the other profiles.
    pub fn of(
        model: &ModelInfo,
        profile: Option<usize>,
        is_taken: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let profiles = model.candidate_profiles(profile)?;
        let candidates = model
            .inputs
            .iter()
            .filter(|input| is_picture_shaped(&input.shape) && !is_taken(&input.name));
        let rank = |input: &&TensorInfo| {
            let has_colours = input.shape.iter().any(|axis| axis.fixed() == Some(3));
            (
                declared_layout(&input.shape).is_none(),
                !has_colours,
                std::cmp::Reverse(input.shape.len()),
            )
        };
        let Some(tensor) = candidates.min_by_key(rank) else {
            let state = |input: &TensorInfo| {
                if is_taken(&input.name) { "given a value".into() } else { input.shape_text() }
            };
            let inputs =
                model.inputs.iter().map(|input| format!("\"{}\" is {}", input.name, state(input)));
            return Err(Error::new(
                ErrorKind::Choice,
                format!("No input can take the picture: {}.", text::joined(inputs, ", ")),
                "A picture needs an input with a shape such as 1×3×H×W or 1×H×W×3, and no other \
                 value given for it.",
            ));
        };
        let model = ModelInfo {
            inputs: model.inputs.clone(),
            profiles: model.profiles.clone(),
            graph: model.graph.clone(),
            ..ModelInfo::default()
        };
        Ok(Self {
            tensor: tensor.clone(),
            declared_layout: declared_layout(&tensor.shape),
            model,
            profiles,
        })
    }

    /// Returns another input of the same model, for a second picture.
    pub fn sibling(&self, name: &str) -> Result<Self> {
        let tensor = self.model.input(name)?.clone();
        if !is_picture_shaped(&tensor.shape) {
            return Err(Error::new(
                ErrorKind::Choice,
                format!("\"{name}\" is {}, which cannot take a picture.", tensor.shape_text()),
                "Give it numbers or a .npy file.",
            ));
        }
        Ok(Self { declared_layout: declared_layout(&tensor.shape), tensor, ..self.clone() })
    }

    /// Takes choices that were made for the original model, and keeps those that this export
    /// allows.
    pub fn allowing(&self, edits: RecipeEdits) -> RecipeEdits {
        RecipeEdits {
            size: edits.size.filter(|_| self.fixed_size().is_none()),
            channels: edits
                .channels
                .filter(|channels| self.channels().is_none_or(|count| count == channels.count())),
            normalize: edits.normalize.filter(|_| self.tensor.dtype.is_float()),
            ..edits
        }
    }

    pub fn is_of_a_model(&self) -> bool {
        !self.model.inputs.is_empty()
    }

    /// The scaling and shifting that the graph does to a float input before its first layer.
    pub fn inner_normalization(&self) -> Option<&Affine> {
        let facts = self.model.graph.inputs.get(&self.tensor.name)?;
        facts.affine.as_ref().filter(|_| self.tensor.dtype.is_float())
    }

    pub fn has_profiles(&self) -> bool {
        !self.model.profiles.is_empty()
    }

    /// Returns the layout in which the model reads a tensor whose bytes were written in `written`
    /// order.
    pub fn layout(&self, written: Layout) -> Layout {
        self.declared_layout.unwrap_or(written)
    }

    fn roles(&self, written: Layout) -> &'static [Role] {
        use Role::{Batch, Channels, Height, Width};
        match (self.tensor.shape.len(), self.declared_layout.is_some(), self.layout(written)) {
            (2, ..) => &[Height, Width],
            (3, false, _) => &[Batch, Height, Width],
            (3, true, Layout::Nchw) => &[Channels, Height, Width],
            (3, true, Layout::Nhwc) => &[Height, Width, Channels],
            (.., Layout::Nchw) => &[Batch, Channels, Height, Width],
            (.., Layout::Nhwc) => &[Batch, Height, Width, Channels],
        }
    }

    fn axis(&self, role: Role, written: Layout) -> Option<usize> {
        self.roles(written).iter().position(|&found| found == role)
    }

    pub fn has_batch_axis(&self) -> bool {
        self.axis(Role::Batch, Layout::default()).is_some()
    }

    /// Returns how many channels the model takes, unless that is dynamic.
    pub fn channels(&self) -> Option<usize> {
        match self.axis(Role::Channels, Layout::default()) {
            Some(axis) => self.declared_layout.and(self.tensor.shape[axis].fixed()),
            None => Some(1),
        }
    }

    /// Returns the only size that the model takes, if there is only one.
    pub fn fixed_size(&self) -> Option<Size> {
        let limits = self.limits(Layout::default());
        let size = Size::new(*limits[0].width.start(), *limits[0].height.start());
        let only = |side: usize| side..=side;
        let is_fixed = |limits: &Limits| {
            limits.width == only(size.width) && limits.height == only(size.height)
        };
        limits.iter().all(is_fixed).then_some(size)
    }

    pub fn limits(&self, written: Layout) -> Vec<Limits> {
        let limits_in = |&profile: &usize| {
            let of = |role| {
                let axis = self.axis(role, written);
                axis.map_or(1..=1, |axis| self.model.limits(&self.tensor, axis, profile))
            };
            Limits {
                profile,
                batch: of(Role::Batch),
                width: of(Role::Width),
                height: of(Role::Height),
            }
        };
        self.profiles.iter().map(limits_in).collect()
    }

    /// Returns the most pictures that any profile takes at once, or `None` if there is no limit.
    pub fn batch_limit(&self) -> Option<usize> {
        let most = self.limits(Layout::default()).iter().map(|limits| *limits.batch.end()).max();
        most.filter(|&most| most != usize::MAX)
    }

    /// Returns the shape of one picture's tensor.
    pub fn shape(&self, size: Size, channels: usize, written: Layout) -> Vec<usize> {
        let length = |role: &Role| match role {
            Role::Batch => 1,
            Role::Channels => channels,
            Role::Height => size.height,
            Role::Width => size.width,
        };
        self.roles(written).iter().map(length).collect()
    }

    /// Returns the profiles that take pictures of this shape, at some batch size. If none does, the
    /// error names the axis and limit in each.
    pub fn profiles_for(&self, shape: &[usize], written: Layout) -> Result<Vec<Limits>> {
        let roles = self.roles(written);
        let role_name = |axis: usize| match roles[axis] {
            Role::Batch => "batch",
            Role::Channels => "channels",
            Role::Height => "height",
            Role::Width => "width",
        };
        let mut fitting = Vec::new();
        let mut mismatches = Vec::new();
        for limits in self.limits(written) {
            let mut shape = shape.to_vec();
            if self.has_batch_axis() {
                shape[0] = *limits.batch.start();
            }
            let role = |axis| Some(role_name(axis));
            match self.model.shape_mismatch(&self.tensor, &shape, limits.profile, role) {
                None => fitting.push(limits),
                Some(mismatch) if mismatches.contains(&mismatch) => {}
                Some(mismatch) => mismatches.push(mismatch),
            }
        }
        if !fitting.is_empty() {
            return Ok(fitting);
        }
        let shape = text::shape(shape);
        let name = &self.tensor.name;
        Err(Error::new(
            ErrorKind::Choice,
            format!("{shape} does not fit \"{name}\": {}.", mismatches.join("; ")),
            "Leave the size unset to get one that fits, or build the model for this one.",
        ))
    }
}

fn is_picture_shaped(shape: &[Axis]) -> bool {
    let is_side = |axis: &Axis| axis.fixed().is_none_or(|size| size > 4);
    match shape {
        [_, _, _, _] => true,
        [_, height, width] => declared_layout(shape).is_some() || is_side(height) && is_side(width),
        [height, width] => height.fixed().is_some() && is_side(height) && is_side(width),
        _ => false,
    }
}

/// Channels are the axis of 1 to 4, before or after the two sides.
fn declared_layout(shape: &[Axis]) -> Option<Layout> {
    let [.., first, _, last] = shape else { return None };
    let channels = |axis: &Axis| axis.fixed().filter(|size| (1..=4).contains(size));
    match (channels(first), channels(last)) {
        (Some(1), Some(3)) | (None, Some(_)) => Some(Layout::Nhwc),
        // 1×H×W may as well be a batch of one without channels, whose values lie the same way.
        (Some(1), None) if shape.len() == 3 => None,
        (Some(_), _) => Some(Layout::Nchw),
        (None, None) => (shape.len() == 4 && first.fixed().is_some()).then_some(Layout::Nchw),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn input(shape: &[i64], profiles: &[[[usize; 4]; 2]]) -> PictureInput {
        PictureInput::of(&ModelInfo::with_input(shape, profiles), None, |_| false).unwrap()
    }

    #[test]
    fn axes_are_told_from_the_shape() {
        let size = Size::new(40, 30);
        for (shape, channels, expected) in [
            (&[1, 3, -1, -1][..], 3, &[1, 3, 30, 40][..]),
            (&[-1, -1, -1, 3], 3, &[1, 30, 40, 3]),
            (&[3, 30, 40], 3, &[3, 30, 40]),
            (&[30, 40, 4], 4, &[30, 40, 4]),
            (&[1, 30, 40], 1, &[1, 30, 40]),
            (&[30, 40], 1, &[30, 40]),
        ] {
            let input = input(shape, &[]);
            assert_eq!(input.channels(), Some(channels), "{shape:?}");
            assert_eq!(input.shape(size, channels, Layout::Nchw), expected, "{shape:?}");
        }
        assert!(
            PictureInput::of(&ModelInfo::with_input(&[-1, 128], &[]), None, |_| false).is_err()
        );
    }

    #[test]
    fn landscape_runs_and_portrait_does_not_since_limits_are_per_axis() {
        let wide = [[1, 3, 16, 16], [1, 3, 256, 512]];
        let tall = [[1, 3, 16, 16], [2, 3, 512, 256]];
        let profile = |input: &PictureInput, height, width| {
            input.profiles_for(&[1, 3, height, width], Layout::Nchw).map(|found| found[0].profile)
        };
        let both = input(&[-1, 3, -1, -1], &[wide, tall]);
        assert_eq!([profile(&both, 200, 400), profile(&both, 400, 200)], [Ok(0), Ok(1)]);
        assert_eq!(
            profile(&input(&[-1, 3, -1, -1], &[wide]), 400, 200).unwrap_err().cause,
            "1×3×400×200 does not fit \"input\": axis 2 (height) is 400, but profile 0 takes at \
             most 256."
        );
    }
}
