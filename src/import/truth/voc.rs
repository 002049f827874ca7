//! Pascal VOC's XML: a file for each picture, with each object's name and corners.

use roxmltree::{Document, Node};

use super::{ClassList, stated_size};
use crate::postprocess::truth::{Role, TrueBox, TrueBoxes, Units};

pub fn recognizes(text: &str) -> bool {
    text.contains("<annotation")
}

pub fn parse(text: &str, classes: &mut ClassList) -> Result<TrueBoxes, String> {
    let document =
        Document::parse(text).map_err(|error| format!("line {}: {error}", error.pos().row))?;
    let root = document.root_element();
    if !root.has_tag_name("annotation") {
        return Err(fault(root, "it does not start with <annotation>"));
    }
    let mut boxes = Vec::new();
    // Only an object's own children count, since its parts have boxes too.
    for object in root.children().filter(|node| node.has_tag_name("object")) {
        let name = text_of(object, "name").ok_or_else(|| fault(object, "an object has no name"))?;
        let corners =
            child(object, "bndbox").ok_or_else(|| fault(object, "an object has no bndbox"))?;
        let mut xyxy = [0.0; 4];
        for (value, tag) in xyxy.iter_mut().zip(["xmin", "ymin", "xmax", "ymax"]) {
            let place = child(corners, tag).unwrap_or(corners);
            *value = number_of(corners, tag)
                .ok_or_else(|| fault(place, &format!("{tag} must be a number")))?;
        }
        if xyxy[2] < xyxy[0] || xyxy[3] < xyxy[1] {
            return Err(fault(corners, "a box ends before it starts"));
        }
        let role =
            if text_of(object, "difficult") == Some("1") { Role::Ignored } else { Role::Counted };
        boxes.push(TrueBox { class: classes.place_of(name), xyxy, role });
    }
    let side = |tag| Some(number_of(child(root, "size")?, tag)? as f32);
    Ok(TrueBoxes {
        boxes,
        units: Units::Pixels(side("width").zip(side("height")).and_then(stated_size)),
    })
}

fn child<'a>(node: Node<'a, 'a>, tag: &str) -> Option<Node<'a, 'a>> {
    node.children().find(|child| child.has_tag_name(tag))
}

fn text_of<'a>(node: Node<'a, 'a>, tag: &str) -> Option<&'a str> {
    Some(child(node, tag)?.text()?.trim()).filter(|text| !text.is_empty())
}

fn number_of(node: Node, tag: &str) -> Option<f64> {
    text_of(node, tag)?.parse().ok().filter(|number: &f64| number.is_finite())
}

fn fault(node: Node, why: &str) -> String {
    format!("line {}: {why}", node.document().text_pos_at(node.range().start).row)
}
