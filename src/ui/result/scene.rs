//! Any prediction's scene on a canvas.

use std::sync::Arc;

use egui::{Align2, Color32, Galley, Painter, Pos2, Rect, Shape, Stroke, Ui, vec2};

use crate::app::{Drawable, DrawnBase, DrawnScene};
use crate::postprocess::clutter::{self, Bounds};
use crate::postprocess::colours::{self, Colour};
use crate::postprocess::{Overlay, OverlayStyle};
use crate::preprocess::Placement;
use crate::ui::canvas::{Canvas, Surface};
use crate::ui::theme::{self, GAP, UNDER_MARK};

/// While one row is marked, the others fade to this.
const FADED: f32 = 0.35;
const DOT_RADIUS: f32 = 3.5;
const LINE_WIDTH: f32 = 2.0;
/// The pointer marks a dot from this far away on the screen.
const REACH: f32 = 10.0;

/// Where the scene's cells lie, so that the pointer can be followed from one canvas to another.
pub fn surface(scene: &DrawnScene, placement: Placement) -> Surface {
    match scene.base {
        DrawnBase::Generated { .. } | DrawnBase::Heat { covers_input: true, .. } => {
            Surface::of_input(scene.cells, placement)
        }
        DrawnBase::Picture | DrawnBase::Heat { .. } => Surface::of_picture(scene.cells),
    }
}

/// Draws the base and its overlays. Those of the `marked` row of the table stand out.
pub fn paint(
    ui: &Ui,
    canvas: &Canvas,
    scene: &DrawnScene,
    picture: &Drawable,
    style: OverlayStyle,
    marked: Option<usize>,
) {
    match &scene.base {
        DrawnBase::Picture => canvas.picture(ui, picture),
        DrawnBase::Generated { after: drawable, .. } | DrawnBase::Heat { drawable, .. } => {
            canvas.picture(ui, drawable)
        }
    }
    overlays(canvas, scene, style, marked);
}

/// Darkens the picture first, so that none of its own colours hides a change.
pub fn paint_changes(
    ui: &Ui,
    canvas: &Canvas,
    scene: &DrawnScene,
    picture: &Drawable,
    style: OverlayStyle,
) {
    canvas.picture(ui, picture);
    canvas.painter().rect_filled(canvas.visible(), 0.0, UNDER_MARK.gamma_multiply(0.6));
    overlays(canvas, scene, style, None);
}

fn overlays(canvas: &Canvas, scene: &DrawnScene, style: OverlayStyle, marked: Option<usize>) {
    let strength = if marked.is_some() { FADED } else { 1.0 };
    let mut faded = canvas.painter().clone();
    faded.multiply_opacity(strength);
    let scale = canvas.screen_from_cell.scale().x;
    let dot_radius = clutter::dot_radius(&scene.overlays, scale, DOT_RADIUS);
    for overlay in &scene.overlays {
        match overlay {
            Overlay::Fill(layer) => {
                canvas.layer(&Drawable::plain(layer.clone()), strength * style.opacity)
            }
            Overlay::Cover(layer) => canvas.layer(&Drawable::plain(layer.clone()), 1.0),
            Overlay::Outline { image, areas } => {
                if let Some(row) = marked {
                    canvas.area_of_row(areas, row, style.opacity);
                }
                if style.outline && !canvas.thin_outline(areas) {
                    canvas.layer(&Drawable::plain(image.clone()), strength);
                }
            }
            Overlay::Path { .. } => path(canvas, &faded, overlay, dot_radius),
            Overlay::Key(_) | Overlay::Tag { .. } => {}
        }
    }

    let tags = scene.overlays.iter().filter_map(|overlay| Tag::new(canvas, overlay));
    let tags = tags.map(|tag| (tag.row, bounds(tag.rect), tag)).collect();
    let drawn_at = |point| on_screen(canvas, point).into();
    for (place, tag) in
        clutter::legible_tags(tags, &scene.overlays, drawn_at, bounds(canvas.visible()))
    {
        Tag { rect: Rect::from_min_max(place.min.into(), place.max.into()), ..tag }.paint(&faded);
    }

    for overlay in
        scene.overlays.iter().filter(|overlay| marked.is_some() && overlay.row() == marked)
    {
        path(canvas, canvas.painter(), overlay, dot_radius + 1.5);
        if let Some(tag) = Tag::new(canvas, overlay) {
            tag.paint(canvas.painter());
        }
    }
}

/// The row of the dot next to the pointer, or else of the smallest polygon around it.
pub fn pointed_row(canvas: &Canvas, scene: &DrawnScene) -> Option<usize> {
    let pointer = Pos2::from(canvas.pointed?.map(|at| at as f32 + 0.5));
    let reach = (REACH / canvas.screen_from_cell.scale().x).max(1.0);
    let mut dots = Vec::new();
    let mut polygons = Vec::new();
    for overlay in &scene.overlays {
        let Overlay::Path { points, is_closed, row, .. } = overlay else { continue };
        match points[..] {
            [dot] if pointer.distance(dot.into()) <= reach => {
                dots.push((pointer.distance(dot.into()), *row));
            }
            _ if *is_closed && is_inside(pointer, points) => {
                polygons.push((Bounds::around(points.iter().copied()).area(), *row));
            }
            _ => {}
        }
    }
    let least = |found: Vec<(f32, usize)>| {
        found.into_iter().min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)))
    };
    least(dots).or(least(polygons)).map(|(_, row)| row)
}

/// A point is inside if a ray from it to the right crosses an odd number of sides.
fn is_inside(Pos2 { x, y }: Pos2, corners: &[[f32; 2]]) -> bool {
    let sides = corners.iter().zip(corners.iter().cycle().skip(1));
    let crossings = sides.filter(|(from, to)| {
        (from[1] > y) != (to[1] > y)
            && x < from[0] + (to[0] - from[0]) * (y - from[1]) / (to[1] - from[1])
    });
    crossings.count() % 2 == 1
}

fn on_screen(canvas: &Canvas, point: [f32; 2]) -> Pos2 {
    canvas.screen_from_cell * Pos2::from(point)
}

fn bounds(rect: Rect) -> Bounds {
    Bounds { min: rect.min.into(), max: rect.max.into() }
}

/// Draws an overlay if it is a path.
fn path(canvas: &Canvas, painter: &Painter, overlay: &Overlay, dot_radius: f32) {
    let Overlay::Path { points, is_closed, colour, .. } = overlay else { return };
    let points: Vec<[f32; 2]> =
        points.iter().map(|&point| on_screen(canvas, point).into()).collect();
    let colour = theme::colour(*colour);
    // A dark edge makes the colour show on any picture.
    let edge = UNDER_MARK.gamma_multiply(0.5);
    if let [centre] = points[..] {
        painter.circle(centre.into(), dot_radius, colour, Stroke::new(dot_radius / 3.0, edge));
        return;
    }
    let width = clutter::line_width(&points, *is_closed, LINE_WIDTH);
    for stroke in [Stroke::new(1.75 * width, edge), Stroke::new(width, colour)] {
        let points = points.iter().map(Pos2::from).collect();
        painter.add(if *is_closed {
            Shape::closed_line(points, stroke)
        } else {
            Shape::line(points, stroke)
        });
    }
}

struct Tag {
    row: usize,
    rect: Rect,
    galley: Arc<Galley>,
    colour: Colour,
}

impl Tag {
    /// A tag is moved into view if it nearly is, and left out if it is far from it.
    fn new(canvas: &Canvas, overlay: &Overlay) -> Option<Self> {
        let Overlay::Tag { at, text, colour, row } = overlay else { return None };
        let visible = canvas.visible();
        let font = theme::semibold(theme::small().size);
        let galley = canvas.painter().layout_no_wrap(text.clone(), font, Color32::PLACEHOLDER);
        let size = galley.size() + vec2(GAP, GAP / 2.0);
        let wanted =
            Align2::LEFT_BOTTOM.anchor_size(on_screen(canvas, *at) + vec2(-1.0, 1.0), size);
        let rect = Rect::from_min_size(wanted.min.min(visible.max - size).max(visible.min), size);
        wanted.expand(GAP).intersects(visible).then_some(Self {
            row: *row,
            rect,
            galley,
            colour: *colour,
        })
    }

    fn paint(self, painter: &Painter) {
        painter.rect_filled(self.rect, 2.0, theme::colour(self.colour));
        let corner = self.rect.center() - self.galley.size() / 2.0;
        painter.galley(corner, self.galley, theme::colour(colours::ink_on(self.colour)));
    }
}
