//! YOLO's text files: a line for each object, in shares of the picture's sides.

use super::{ClassList, numbered_lines};
use crate::postprocess::truth::{Role, TrueBox, TrueBoxes, Units};

/// A box may reach a little beyond the picture. Further than this, its numbers must be pixels.
const FURTHEST: f64 = 1.5;

/// A line has a class, and then a box's centre and size, or else the corners of a polygon. With
/// `has_keypoints`, it has a box and then points, which are not scored.
pub fn parse(
    text: &str,
    has_keypoints: bool,
    classes: &mut ClassList,
) -> Result<TrueBoxes, String> {
    let object = |(number, line)| {
        parse_line(line, has_keypoints).map_err(|why| format!("line {number}: {why}"))
    };
    let objects = numbered_lines(text).map(object).collect::<Result<Vec<_>, _>>()?;
    let true_box = |(class, xyxy): (u32, _)| TrueBox {
        class: classes.place_of(&class.to_string()),
        xyxy,
        role: Role::Counted,
    };
    Ok(TrueBoxes { boxes: objects.into_iter().map(true_box).collect(), units: Units::Shares })
}

fn parse_line(line: &str, has_keypoints: bool) -> Result<(u32, [f64; 4]), String> {
    let number = |word: &str| {
        word.parse()
            .ok()
            .filter(|number: &f64| number.is_finite())
            .ok_or_else(|| format!("\"{word}\" is not a number"))
    };
    let words = line.split([' ', '\t', ',']).filter(|word| !word.is_empty());
    let numbers = words.map(number).collect::<Result<Vec<_>, _>>()?;
    let (class, xyxy) = match numbers[..] {
        // A sixth number is a confidence.
        [class, x, y, width, height, ref rest @ ..] if has_keypoints || rest.len() < 2 => {
            (class, [x - width / 2.0, y - height / 2.0, x + width / 2.0, y + height / 2.0])
        }
        [class, ref corners @ ..] if corners.len() >= 6 && corners.len().is_multiple_of(2) => {
            let along = |axis: usize| corners[axis..].iter().copied().step_by(2);
            let [left, top] = [0, 1].map(|axis| along(axis).fold(f64::INFINITY, f64::min));
            let [right, bottom] = [0, 1].map(|axis| along(axis).fold(f64::NEG_INFINITY, f64::max));
            (class, [left, top, right, bottom])
        }
        _ => {
            return Err(format!("it has {} numbers, where a class and a box are 5", numbers.len()));
        }
    };
    if class < 0.0 || class.fract() != 0.0 {
        return Err(format!("{class} is no class number"));
    }
    if xyxy.iter().any(|at| !(1.0 - FURTHEST..=FURTHEST).contains(at)) {
        return Err("its numbers must be shares of the picture's sides, from 0 to 1".into());
    }
    if xyxy[2] < xyxy[0] || xyxy[3] < xyxy[1] {
        return Err("a box has a negative side".into());
    }
    Ok((class as u32, xyxy))
}
