//! The colours of true masks: CVAT's `labelmap.txt`, and tables of a name with red, green and blue.

use super::numbered_lines;
use crate::postprocess::truth::TrueClass;

pub const FILE_NAMES: [&str; 4] =
    ["labelmap.txt", "class_dict.csv", "label_colors.txt", "colors.txt"];

/// The classes are numbered in the order of their lines.
pub fn parse(text: &str) -> Result<Vec<TrueClass>, String> {
    let mut classes = Vec::new();
    for (position, (number, line)) in numbered_lines(text).enumerate() {
        let words = line.split([',', ':', ';', ' ', '\t']).filter(|word| !word.is_empty());
        let (levels, name): (Vec<_>, Vec<_>) = words.partition(|word| word.parse::<u8>().is_ok());
        let levels = Vec::from_iter(levels.iter().filter_map(|level| level.parse::<u8>().ok()));
        match levels[..] {
            // The first line may be a heading.
            [] if position == 0 => {}
            [.., red, green, blue] if !name.is_empty() => classes.push(TrueClass {
                name: Some(name.join(" ")),
                number: Some(classes.len()),
                colour: Some([red, green, blue]),
                is_used: true,
            }),
            _ => {
                return Err(format!(
                    "line {number}: it needs a name, and red, green and blue from 0 to 255"
                ));
            }
        }
    }
    Ok(classes)
}
