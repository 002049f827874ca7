//! A tensor's sizes, strides, batch items and limits.

use egui::Ui;

use super::Located;
use crate::model::ModelInfo;
use crate::tensor::MemoryFormat;
use crate::ui::widgets::{fact, heading};
use crate::util::choice::Choice;
use crate::util::text;

const ITEMS_LISTED: usize = 32;

pub(super) fn show(
    ui: &mut Ui,
    Located { info, addressing, item, .. }: &Located,
    model: &ModelInfo,
    profile: usize,
) {
    let size = addressing.dtype.size();
    let bytes = addressing.byte_count();
    let strides = |unit: usize| {
        text::joined(addressing.strides().iter().map(|stride| text::grouped(stride * unit)), " · ")
    };
    heading(ui, "At this shape");
    fact(ui, "Shape", &text::shape(&addressing.shape));
    fact(ui, "Type", &format!("{}, {}", addressing.dtype, text::counted(size, "byte")));
    fact(ui, "Elements", &text::grouped(addressing.shape.iter().product()));
    fact(ui, "Bytes", &text::grouped(bytes));
    if addressing.format != MemoryFormat::Linear {
        fact(
            ui,
            "In memory",
            &format!(
                "{}, as {}",
                addressing.format.label(),
                text::shape(&addressing.memory_shape())
            ),
        );
    }
    fact(ui, "Strides", &strides(1));
    fact(ui, "In bytes", &strides(size));

    if let (Some(_), &[batch @ (2..), ..]) = (item, &addressing.shape[..]) {
        heading(ui, &format!("{batch} items of {}", text::counted(bytes / batch, "byte")));
        ui.weak("The shape holds the batch already: do not multiply by it again.");
        for item in 0..batch.min(ITEMS_LISTED) {
            fact(
                ui,
                &format!("Item {item}"),
                &format!("at byte {}", text::grouped(item * bytes / batch)),
            );
        }
    }

    heading(ui, "Limits");
    fact(ui, "Declared", &info.shape_text());
    if let Some(range) = model.profiles.get(profile).and_then(|ranges| ranges.get(&info.name)) {
        for (which, shape) in range.named() {
            fact(ui, &format!("Profile {profile} {which}"), &text::shape(shape));
        }
    }
}
