//! What happened to the picture before it was resized: flips, lost bits and colour matrices.

use ndarray::s;

use super::super::search::Found;
use super::Case;
use crate::preprocess::{Alpha, Channels, Level, Pixels, Raster};
use crate::tensor::Layout;

/// The weights of red and of blue in a standard's luma.
const BT_601: [f32; 2] = [0.299, 0.114];
const BT_709: [f32; 2] = [0.2126, 0.0722];

type Colour = [f32; 3];

impl Case<'_> {
    fn confirm_with(&self, pixels: Pixels) -> Option<Found> {
        let picture = self.intent.picture.with_pixels(pixels);
        self.confirm_for(&picture, self.item())
    }
}

pub fn flipped(case: &Case) -> Option<Found> {
    fn flip<T: Level>(raster: &Raster<T>, [down, across]: [isize; 2]) -> Raster<T> {
        Raster::from_view(raster.view().slice(s![..;down, ..;across, ..]))
    }
    let ways = [
        (
            [-1, 1],
            "It is upside down, as OpenGL and BMP store their rows. Reverse the rows, as with \
             pixels[::-1].",
        ),
        (
            [1, -1],
            "It is mirrored, as a camera's preview is. Reverse the columns, as with pixels[:, \
             ::-1].",
        ),
        ([-1, -1], "It is turned by 180°. Reverse the rows and the columns."),
    ];
    let found = ways.into_iter().filter_map(|(steps, message)| {
        let pixels = match &*case.intent.picture.pixels {
            Pixels::U8(raster) => Pixels::U8(flip(raster, steps)),
            Pixels::U16(raster) => Pixels::U16(flip(raster, steps)),
            Pixels::F32(raster) => Pixels::F32(flip(raster, steps)),
        };
        // A crop or a padding that is a pixel off centre shows whether the flip came before it.
        let afterwards = || {
            let grid = case.intended.grid;
            let [down, across] = steps;
            let planes = grid.view(case.item()).slice_move(s![.., ..;down, ..;across]);
            let stored =
                if grid.layout == Layout::Nhwc { planes.permuted_axes([1, 2, 0]) } else { planes };
            case.confirm(&Vec::from_iter(stored.iter().copied()))
        };
        let found = [case.confirm_with(pixels), afterwards()]
            .into_iter()
            .flatten()
            .min_by_key(|own| own.differences.len());
        Some(found?.with_slip("flip", message))
    });
    // One flip is another with the EXIF orientation ignored, so the shortest account is taken.
    found.min_by_key(|own| own.differences.len())
}

/// A picture of 16 bits that was converted to 8 without scaling.
pub fn lost_depth(case: &Case) -> Option<Found> {
    let Pixels::U16(raster) = &*case.intent.picture.pixels else { return None };
    let bits = u16::BITS - raster.levels.iter().max()?.leading_zeros();
    type Narrow = fn(u16) -> u8;
    let ways: [(Narrow, _); 2] = [
        (|level| level.min(255) as u8, "clipped at 255, as by Pillow's convert()"),
        (|level| level as u8, "wrapped around at 256, as by astype(np.uint8)"),
    ];
    ways.into_iter().find_map(|(narrow, how)| {
        let levels = raster.levels.iter().copied().map(narrow).collect();
        let narrowed = Raster { size: raster.size, channels: raster.channels, levels };
        let message = format!("The picture's {bits} bits were {how}. Convert it to float first.");
        Some(case.confirm_with(Pixels::U8(narrowed))?.with_slip("dtype", message))
    })
}

/// A video frame that was converted to RGB in the wrong way, or not at all.
pub fn mixed_colours(case: &Case) -> Option<Found> {
    let Pixels::U8(raster) = &*case.intent.picture.pixels else { return None };
    let raster = raster.converted(Channels::Rgb, Alpha::Drop);
    type Mix = fn(Colour) -> Colour;
    let ways: [(Mix, _); 4] = [
        (
            |colour| to_rgb(to_yuv(colour, BT_709), BT_601),
            "The colours are mixed, as by decoding BT.709 video with BT.601's matrix. Use the \
             matrix that the video states.",
        ),
        (
            |colour| to_rgb(to_yuv(colour, BT_601), BT_709),
            "The colours are mixed, as by decoding BT.601 video with BT.709's matrix. Use the \
             matrix that the video states.",
        ),
        (
            |colour| {
                let [y, u, v] = to_yuv(colour, BT_601);
                to_rgb([y, v, u], BT_601)
            },
            "U and V are swapped, as when NV12 is read as NV21, or I420 as YV12.",
        ),
        (
            |colour| {
                let [y, u, v] = to_yuv(colour, BT_601);
                [y, u + 128.0, v + 128.0]
            },
            "The channels are Y, U and V. Convert the frame to RGB first.",
        ),
    ];
    ways.into_iter().find_map(|(mix, message)| {
        let mixed = raster.map(3, |from, to: &mut [u8]| {
            to.copy_from_slice(&mix([0, 1, 2].map(|colour| from[colour].into())).map(u8::from_f32));
        });
        // A mild mix and constants that are solved to undo it would fit nearly anything.
        let has_known_constants = |found: &Found| found.has_known_constants(case.intent);
        Some(
            case.confirm_with(Pixels::U8(mixed))
                .filter(has_known_constants)?
                .with_slip("channels", message),
        )
    })
}

fn to_yuv([red, green, blue]: Colour, [of_red, of_blue]: [f32; 2]) -> Colour {
    let luma = of_red * red + (1.0 - of_red - of_blue) * green + of_blue * blue;
    [luma, (blue - luma) / (2.0 - 2.0 * of_blue), (red - luma) / (2.0 - 2.0 * of_red)]
}

fn to_rgb([luma, u, v]: Colour, [of_red, of_blue]: [f32; 2]) -> Colour {
    let red = luma + v * (2.0 - 2.0 * of_red);
    let blue = luma + u * (2.0 - 2.0 * of_blue);
    [red, (luma - of_red * red - of_blue * blue) / (1.0 - of_red - of_blue), blue]
}
