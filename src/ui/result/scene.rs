//! Any prediction's scene on a canvas.

use egui::{Align2, Painter, Pos2, Rect, Shape, Stroke, Ui, vec2};

use crate::app::{Drawable, DrawnBase, DrawnScene};
use crate::postprocess::colours::{self, Colour};
use crate::postprocess::{Overlay, OverlayStyle};
use crate::preprocess::Placement;
use crate::ui::canvas::{Canvas, Surface};
use crate::ui::theme::{self, GAP, UNDER_MARK};

/// More tags than this would hide the picture.
const TAGGED_ROWS: usize = 40;
/// While one row is marked, the others fade to this.
const FADED: f32 = 0.35;
const DOT_RADIUS: f32 = 3.0;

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
    let mut faded = canvas.painter().clone();
    faded.multiply_opacity(if marked.is_some() { FADED } else { 1.0 });
    for overlay in &scene.overlays {
        match overlay {
            Overlay::Fill(layer) => canvas.layer(&Drawable::plain(layer.clone()), style.opacity),
            Overlay::Outline(layer) if style.outline => {
                canvas.layer(&Drawable::plain(layer.clone()), 1.0)
            }
            Overlay::Outline(_) => {}
            Overlay::Tag { row, .. } if *row >= TAGGED_ROWS => {}
            Overlay::Path { .. } | Overlay::Tag { .. } => mark(canvas, &faded, overlay),
        }
    }
    for overlay in
        scene.overlays.iter().filter(|overlay| marked.is_some() && overlay.row() == marked)
    {
        mark(canvas, canvas.painter(), overlay);
    }
}

/// The row of the smallest polygon around a cell.
pub fn row_at(scene: &DrawnScene, [x, y]: [usize; 2]) -> Option<usize> {
    let point = Pos2::new(x as f32, y as f32);
    let bounds = scene.overlays.iter().filter_map(|overlay| match overlay {
        Overlay::Path { points, is_closed: true, row, .. } => {
            Some((*row, Rect::from_points(&Vec::from_iter(points.iter().map(Pos2::from)))))
        }
        _ => None,
    });
    let around = bounds.filter(|(_, bounds)| bounds.contains(point));
    around.min_by(|a, b| a.1.area().total_cmp(&b.1.area()).then(a.0.cmp(&b.0))).map(|(row, _)| row)
}

fn mark(canvas: &Canvas, painter: &Painter, overlay: &Overlay) {
    let on_screen = |point: &[f32; 2]| canvas.screen_from_cell * Pos2::from(point);
    match overlay {
        Overlay::Path { points, is_closed, colour, .. } => {
            path(painter, points.iter().map(on_screen).collect(), *is_closed, *colour);
        }
        Overlay::Tag { at, text, colour, .. } => tag(painter, on_screen(at), text, *colour),
        Overlay::Fill(_) | Overlay::Outline(_) => {}
    }
}

fn path(painter: &Painter, points: Vec<Pos2>, is_closed: bool, colour: Colour) {
    // A dark edge makes the colour show on any picture.
    let edge = UNDER_MARK.gamma_multiply(0.5);
    if let [centre] = points[..] {
        painter.circle(centre, DOT_RADIUS, theme::colour(colour), Stroke::new(1.0, edge));
        return;
    }
    for stroke in [Stroke::new(3.5, edge), Stroke::new(2.0, theme::colour(colour))] {
        let points = points.clone();
        painter.add(if is_closed {
            Shape::closed_line(points, stroke)
        } else {
            Shape::line(points, stroke)
        });
    }
}

/// A tag is moved into view if it nearly is, and left out if it is far from it.
fn tag(painter: &Painter, at: Pos2, text: &str, colour: Colour) {
    let visible = painter.clip_rect();
    let ink = theme::colour(colours::ink_on(colour));
    let galley = painter.layout_no_wrap(text.to_owned(), theme::semibold(theme::small().size), ink);
    let padding = vec2(GAP, GAP / 2.0);
    let wanted = Align2::LEFT_BOTTOM.anchor_size(at + vec2(-1.0, 1.0), galley.size() + padding);
    if !wanted.expand(GAP).intersects(visible) {
        return;
    }
    let corner = wanted.min.min(visible.max - wanted.size()).max(visible.min);
    painter.rect_filled(Rect::from_min_size(corner, wanted.size()), 2.0, theme::colour(colour));
    painter.galley(corner + padding / 2.0, galley, ink);
}
